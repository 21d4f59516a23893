// SPDX-License-Identifier: MIT
/* Finds the files that hold what was taken out of a binary, in the places where gdb looks. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/symbols/binary.h"
#include "tools/symbols/maps.h"

#define DWZ_FOLDER "/.dwz/"
#define MINI_DEBUG_MAX (1 << 30)

/* The places to try, in order; what to take; and what was taken. */
struct quest {
	GPtrArray *paths;
	debug_file_test *accepts;
	const void *data;
	Elf *elf;
	const char *path;
};

static struct quest quest_for(debug_file_test *accepts, const void *data)
{
	return (struct quest){ .paths = g_ptr_array_new_with_free_func(g_free),
			       .accepts = accepts,
			       .data = data };
}

#define add_path(quest, ...) g_ptr_array_add((quest)->paths, g_build_filename(__VA_ARGS__, NULL))

/* Most distributions have the first. The gdb of Guix and that of NixOS read these variables. */
static char *const *debug_folders(void)
{
	static char **folders;

	if (!folders) {
		g_autofree char *list =
			g_strjoin(":", "/usr/lib/debug", g_getenv("GDB_DEBUG_FILE_DIRECTORY") ?: "",
				  g_getenv("NIX_DEBUG_INFO_DIRS") ?: "", NULL);
		g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

		for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
			if (*folder)
				g_strv_builder_add(builder, folder);
		}
		folders = g_strv_builder_end(builder);
	}
	return folders;
}

static void add_under_debug_folders(struct quest *quest, const char *folder, const char *name)
{
	for (char *const *root = debug_folders(); *root; root++)
		add_path(quest, *root, folder, name);
}

static void add_by_build_id(struct quest *quest, const char *build_id)
{
	g_autofree char *name = NULL;

	if (!build_id || strlen(build_id) <= 2)
		return;
	name = g_strdup_printf("%.2s/%s.debug", build_id, build_id + 2);
	add_under_debug_folders(quest, ".build-id", name);
}

/* Closes @fd. */
static void try_file(struct quest *quest, int fd)
{
	Elf *elf;

	if (fd < 0)
		return;
	elf = elf_map(fd);
	if (elf && quest->accepts(elf, quest->data)) {
		quest->elf = elf;
		quest->path = path_of_descriptor(fd);
	} else {
		elf_end(elf);
	}
	close(fd);
}

static void try_paths(struct quest *quest, pid_t pid)
{
	for (size_t i = 0; i < quest->paths->len && !quest->elf; i++)
		try_file(quest, open_in_root(pid, quest->paths->pdata[i]));
}

/* Tries the root of the binary's process, if that is another and still there, and then ours. */
static Elf *finish(struct quest *quest, const struct binary *binary)
{
	if (binary->foreign_root)
		try_paths(quest, binary->foreign_root);
	try_paths(quest, 0);
	g_ptr_array_unref(quest->paths);
	return quest->elf;
}

/* The client is loaded on demand: with curl and TLS it would slow every start of the command. */
static int download(const char *build_id)
{
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	static typeof(debuginfod_find_debuginfo) *find;
	static debuginfod_client *client;

	if (!build_id || !servers || !*servers)
		return -1;
	if (!client) {
		void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
		typeof(debuginfod_begin) *begin;

		if (!library)
			return -1;
		begin = dlsym(library, "debuginfod_begin");
		find = dlsym(library, "debuginfod_find_debuginfo");
		client = begin();
	}
	return client ? find(client, (const unsigned char *)build_id, 0, NULL) : -1;
}

static bool belongs_to(Elf *debug, const void *data)
{
	g_autofree char *build_id = elf_build_id(debug);
	const struct binary *binary = data;
	const char *bytes;
	GElf_Word crc;
	size_t size;

	if (!elf_section(debug, ".symtab", NULL) && !elf_section(debug, ".debug_info", NULL) &&
	    !elf_section(debug, ".zdebug_info", NULL))
		return false;
	if (binary->build_id)
		return !g_strcmp0(build_id, binary->build_id);
	bytes = elf_rawfile(debug, &size);
	return bytes && dwelf_elf_gnu_debuglink(binary->elf, &crc) &&
	       crc32_z(0, (const Bytef *)bytes, size) == crc;
}

static void add_by_link(struct quest *quest, const char *path, const char *link)
{
	g_autofree char *folder = g_path_get_dirname(path);

	add_path(quest, folder, link);
	add_path(quest, folder, ".debug", link);
	add_under_debug_folders(quest, folder, link);

	/* A package may still know as /lib what has been merged into /usr/lib. */
	if (g_str_has_prefix(folder, "/usr/"))
		add_under_debug_folders(quest, folder + strlen("/usr"), link);
}

static void seek(struct binary *binary, pid_t pid)
{
	struct quest quest = quest_for(belongs_to, binary);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &crc);

	add_by_build_id(&quest, binary->build_id);
	if (link)
		add_by_link(&quest, binary->path, link);
	if (link && strcmp(binary->real_path, binary->path) != 0)
		add_by_link(&quest, binary->real_path, link);
	try_paths(&quest, pid);
	g_ptr_array_unref(quest.paths);
	if (!quest.elf && !pid)
		try_file(&quest, download(binary->build_id));
	binary->debug = quest.elf;
	binary->debug_path = quest.path;
}

void debug_file_seek_in(struct binary *binary, pid_t pid)
{
	if (shares_our_files(pid))
		return;
	binary->foreign_root = pid;
	seek(binary, pid);
}

Elf *debug_file(struct binary *binary)
{
	if (!binary->debug && !binary->debug_sought) {
		binary->debug_sought = true;
		seek(binary, 0);
	}
	return binary->debug;
}

Elf *shared_debug_file(const struct binary *binary, const char *from, const char *link,
		       const char *id, debug_file_test *accepts)
{
	g_autofree char *folder = g_path_get_dirname(from);
	struct quest quest = quest_for(accepts, id);
	const char *common = strstr(link, DWZ_FOLDER);

	add_path(&quest, g_path_is_absolute(link) ? "/" : folder, link);
	add_by_build_id(&quest, id);
	if (common)
		add_under_debug_folders(&quest, "/", common);
	if (!finish(&quest, binary))
		try_file(&quest, download(id));
	return quest.elf;
}

static bool is_package(Elf *elf, const void *)
{
	return elf_section(elf, ".debug_cu_index", NULL);
}

/* It is opened once, since it holds every unit. */
static Elf *package_of(struct binary *binary)
{
	const char *const paths[] = { binary->path, binary->real_path, binary->debug_path };
	struct quest quest;

	if (binary->package_sought)
		return binary->package;
	binary->package_sought = true;
	quest = quest_for(is_package, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(paths) && paths[i]; i++) {
		g_autofree char *path = g_strconcat(paths[i], ".dwp", NULL);

		add_path(&quest, path);
		add_under_debug_folders(&quest, "/", path);
		add_under_debug_folders(&quest, "/", basename(path));
	}
	binary->package = finish(&quest, binary);
	return binary->package;
}

bool split_debug_file(struct binary *binary, const char *compiled_in, const char *name,
		      debug_file_test *accepts, const void *data)
{
	g_autofree char *folder = g_path_get_dirname(binary->real_path);
	struct quest quest;

	if (package_of(binary) && accepts(binary->package, data))
		return true;
	quest = quest_for(accepts, data);
	if (g_path_is_absolute(name))
		add_path(&quest, name);
	else if (compiled_in)
		add_path(&quest, g_path_is_absolute(compiled_in) ? "/" : folder, compiled_in, name);
	add_path(&quest, folder, name);
	add_path(&quest, folder, basename(name));
	add_under_debug_folders(&quest, "/", name);
	add_path(&quest, name);
	return finish(&quest, binary);
}

/* The size is not known beforehand. Returns NULL if the stream is damaged. */
static char *decompress_xz(const Elf_Data *data, size_t *size)
{
	for (size_t room = 8 * data->d_size; room && room <= MINI_DEBUG_MAX; room *= 4) {
		g_autofree char *bytes = g_try_malloc(room);
		uint64_t memory_limit = MINI_DEBUG_MAX;
		size_t read = 0;
		lzma_ret result;

		*size = 0;
		result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &read,
						   data->d_size, (uint8_t *)bytes, size, room);
		if (result != LZMA_BUF_ERROR)
			return result == LZMA_OK ? g_steal_pointer(&bytes) : NULL;
	}
	return NULL;
}

Elf *mini_debug_file(const struct binary *binary, char **image)
{
	Elf_Data *data = elf_rawdata(binary_section(binary, ".gnu_debugdata", NULL), NULL);
	size_t size;

	*image = data ? decompress_xz(data, &size) : NULL;
	return *image ? elf_memory(*image, size) : NULL;
}
