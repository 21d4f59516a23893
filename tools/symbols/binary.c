// SPDX-License-Identifier: MIT
/* Opens ELF files, once each. */
#include "tools/symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/symbols/maps.h"
#include "tools/util/intern.h"
#include "tools/util/message.h"

#define COPY_MAX (16 << 20)
#define ALL_COPIES_MAX (128 << 20)

Elf *elf_map(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		return NULL;
	}
	return elf;
}

/*
 * cp rewrites a file in place, under any mapping of it, and symbols may be read long after their
 * process has gone. So what a user may have just built is copied. Packages are replaced by
 * renaming.
 */
static Elf *elf_load(int fd, const char *path, size_t size, char **copy)
{
	static size_t copied;
	Elf *elf = elf_map(fd);

	if (!elf || size > COPY_MAX || copied + size > ALL_COPIES_MAX ||
	    g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib"))
		return elf;
	*copy = g_malloc(size);
	if (pread(fd, *copy, size, 0) != (ssize_t)size)
		return elf;
	copied += size;
	elf_end(elf);
	return elf_memory(*copy, size);
}

Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	size_t strings;

	if (!header)
		header = &unwanted;
	if (elf_getshdrstrndx(elf, &strings))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) &&
		    !g_strcmp0(elf_strptr(elf, strings, header->sh_name), name))
			return section;
	}
	return NULL;
}

char *hex_of(const uint8_t *bytes, size_t size)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", bytes[i]);
	return g_string_free(hex, false);
}

char *elf_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return size < 2 ? NULL : hex_of(bytes, size);
}

const char *path_of_descriptor(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	return intern_string(path ?: "");
}

struct binary *binary_new(Elf *elf, char *copy, const char *path)
{
	struct binary *binary = g_new0(struct binary, 1);
	size_t count = 0;
	GElf_Phdr header;

	binary->elf = elf;
	binary->copy = copy;
	binary->strings = g_string_chunk_new(1024);
	binary->path = g_strdup(path);
	binary->real_path = binary->path;
	elf_getphdrnum(elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		binary->loads = g_renew(GElf_Phdr, binary->loads, binary->load_count + 1);
		binary->loads[binary->load_count++] = header;
	}
	sections_make_up(binary);
	binary->build_id = elf_build_id(binary->elf);
	go_table_find(binary);
	return binary;
}

static GHashTable *cache;

/* Not the build-id: a stripped copy shares it, and some files have none. */
static char *key_of(const struct stat *status, const char *path)
{
	return g_strdup_printf("%jx %jx %jx %jx.%lx %s", (uintmax_t)status->st_dev,
			       (uintmax_t)status->st_ino, (uintmax_t)status->st_size,
			       (uintmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, path);
}

struct binary *binary_cached(const struct stat *status, const char *path)
{
	g_autofree char *key = key_of(status, path);

	if (!cache)
		cache = g_hash_table_new(g_str_hash, g_str_equal);
	return g_hash_table_lookup(cache, key);
}

struct binary *binary_open_fd(int fd, const char *path, pid_t pid, GError **error)
{
	struct binary *binary;
	char *copy = NULL;
	struct stat status;
	Elf *elf;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		fail(error, "%s is not a regular file", path);
		return NULL;
	}
	binary = binary_cached(&status, path);
	if (binary)
		return binary;

	elf = elf_load(fd, path, status.st_size, &copy);
	if (!elf) {
		g_free(copy);
		fail(error, "%s is not an ELF file", path);
		return NULL;
	}
	binary = binary_new(elf, copy, path);
	binary->real_path = path_of_descriptor(fd);
	if (pid)
		debug_file_seek_in(binary, pid);
	g_hash_table_insert(cache, key_of(&status, path), binary);
	return binary;
}

struct binary *binary_open(const char *path, GError **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct binary *binary;

	if (fd < 0) {
		fail(error, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	binary = binary_open_fd(fd, path, 0, error);
	close(fd);
	return binary;
}

struct binary *binary_vdso(void)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	static struct binary *vdso;
	size_t size;
	Elf *elf;

	if (vdso || !image)
		return vdso;
	size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	elf_version(EV_CURRENT);
	elf = elf_memory(g_memdup2(image, size), size);
	if (elf)
		vdso = binary_new(elf, NULL, "[vdso]");
	return vdso;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

const char *binary_name(const struct binary *binary)
{
	return basename(binary->path);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id;
}

Elf *binary_elf(const struct binary *binary)
{
	return binary->elf;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	return elf_section(binary->elf, name, header);
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size)
{
	size_t file_size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);

	for (size_t i = 0; file && i < binary->load_count; i++) {
		const GElf_Phdr *load = &binary->loads[i];
		uint64_t into = address - load->p_vaddr;

		if (into < load->p_filesz && size <= load->p_filesz - into &&
		    load->p_offset <= file_size && load->p_filesz <= file_size - load->p_offset)
			return file + load->p_offset + into;
	}
	return NULL;
}

bool binary_bias(const struct binary *binary, uint64_t start, uint64_t offset, uint64_t *bias)
{
	uint64_t page_mask = getpagesize() - 1;
	bool found = false;

	/* Segments may share a page of the file, so prefer the one that holds code. */
	for (size_t i = 0; i < binary->load_count; i++) {
		const GElf_Phdr *load = &binary->loads[i];

		if (offset < (load->p_offset & ~page_mask) ||
		    offset >= load->p_offset + load->p_filesz)
			continue;
		*bias = start - offset - (load->p_vaddr - load->p_offset);
		found = true;
		if (load->p_flags & PF_X)
			break;
	}
	return found;
}
