// SPDX-License-Identifier: MIT
/* Finds the file that holds what was stripped from a binary, in the places where gdb looks. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/symbols/binary.h"
#include "tools/symbols/maps.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static bool belongs_to(Elf *debug, const struct binary *binary)
{
	g_autofree char *build_id = elf_build_id(debug);
	const char *bytes;
	GElf_Word crc;
	size_t size;

	if (!elf_section(debug, ".symtab", NULL) && !elf_section(debug, ".debug_info", NULL))
		return false;
	if (binary->build_id)
		return !g_strcmp0(build_id, binary->build_id);
	bytes = elf_rawfile(debug, &size);
	return bytes && dwelf_elf_gnu_debuglink(binary->elf, &crc) &&
	       crc32_z(0, (const Bytef *)bytes, size) == crc;
}

/* Closes @fd. */
static bool adopt(struct binary *binary, int fd)
{
	Elf *debug;

	if (fd < 0)
		return false;
	debug = elf_map(fd);
	close(fd);
	if (debug && belongs_to(debug, binary))
		binary->debug = debug;
	else
		elf_end(debug);
	return binary->debug;
}

static void seek_on_disk(struct binary *binary, pid_t pid)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_get_dirname(binary->path);
	const char *link;
	GElf_Word crc;

	if (binary->build_id)
		g_ptr_array_add(paths, g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
						       binary->build_id, binary->build_id + 2));
	link = dwelf_elf_gnu_debuglink(binary->elf, &crc);
	if (link) {
		g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
		g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
		g_ptr_array_add(paths, g_build_filename(DEBUG_FOLDER, folder, link, NULL));
	}
	for (size_t i = 0; i < paths->len && !binary->debug; i++)
		adopt(binary, open_in_root(pid, paths->pdata[i]));
}

/* The client is loaded on demand: with curl and TLS it would slow every start of the command. */
static void download(struct binary *binary)
{
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	static typeof(debuginfod_find_debuginfo) *find;
	static debuginfod_client *client;

	if (!binary->build_id || !servers || !*servers)
		return;
	if (!client) {
		void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
		typeof(debuginfod_begin) *begin;

		if (!library)
			return;
		begin = dlsym(library, "debuginfod_begin");
		find = dlsym(library, "debuginfod_find_debuginfo");
		client = begin();
	}
	if (client)
		adopt(binary, find(client, (const unsigned char *)binary->build_id, 0, NULL));
}

void debug_file_seek_in(struct binary *binary, pid_t pid)
{
	if (!shares_our_files(pid))
		seek_on_disk(binary, pid);
}

Elf *debug_file(struct binary *binary)
{
	if (!binary->debug && !binary->debug_sought) {
		binary->debug_sought = true;
		seek_on_disk(binary, 0);
		if (!binary->debug)
			download(binary);
	}
	return binary->debug;
}
