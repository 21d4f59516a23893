// SPDX-License-Identifier: MIT
/* Puts a file that is gone together again, as far as a process has it in memory. */
#include <fcntl.h>
#include <unistd.h>

#include "tools/symbols/binary.h"
#include "tools/util/memory.h"
#include "tools/util/proc.h"

#define IMAGE_MAX (1UL << 30)
#define SEGMENTS_MAX 64

/* The bits of an entry of /proc/PID/pagemap. */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_OF_FILE (1ULL << 61)

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segments[SEGMENTS_MAX];
	uint64_t bias, end, file_size;
};

static bool is_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static bool read_headers(struct image *image, int memory, const struct region *head,
			 const struct region *code)
{
	const Elf64_Ehdr *header = &image->header;
	bool has_code = false;

	if (!memory_read(memory, head->start, &image->header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > SEGMENTS_MAX ||
	    !memory_read(memory, head->start + header->e_phoff, image->segments,
			 header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset > IMAGE_MAX || segment->p_filesz > IMAGE_MAX)
			return false;
		image->file_size = MAX(image->file_size, segment->p_offset + segment->p_filesz);
		image->end = MAX(image->end, segment->p_vaddr + segment->p_memsz);
		if (is_code(segment) && !has_code)
			image->bias =
				code->start - code->offset - (segment->p_vaddr - segment->p_offset);
		has_code |= is_code(segment);
	}
	return has_code && image->file_size >= sizeof(*header);
}

/* A page that has been written to is the process's own copy, and no longer the file's. */
static bool is_altered(const struct image *image, pid_t pid)
{
	int pages = proc_open(pid, "pagemap", O_RDONLY);
	uint64_t size = getpagesize(), entry;
	bool altered = pages < 0;

	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t start = image->bias + segment->p_vaddr, page = start / size;

		for (; is_code(segment) && !altered && page * size < start + segment->p_filesz;
		     page++)
			altered =
				!memory_read(pages, page * sizeof(entry), &entry, sizeof(entry)) ||
				(entry & (PAGE_PRESENT | PAGE_SWAPPED) && !(entry & PAGE_OF_FILE));
	}
	if (pages >= 0)
		close(pages);
	return altered;
}

/* The loader has added the bias to each pointer into the image, also in the dynamic section. */
static void undo_relocations(const struct image *image, const Elf64_Phdr *segment, char *bytes)
{
	uint64_t word;

	for (uint64_t at = -segment->p_vaddr % sizeof(word); at + sizeof(word) <= segment->p_filesz;
	     at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		word -= image->bias;
		if (word < image->end)
			memcpy(bytes + at, &word, sizeof(word));
	}
}

static char *read_segments(struct image *image, int memory)
{
	g_autofree char *bytes = g_try_malloc0(image->file_size);

	for (size_t i = 0; bytes && i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (!memory_read(memory, image->bias + segment->p_vaddr, bytes + segment->p_offset,
				 segment->p_filesz))
			return NULL;
		if (segment->p_flags & PF_W && !is_code(segment))
			undo_relocations(image, segment, bytes + segment->p_offset);
	}
	/* The section headers are not loaded. */
	image->header.e_shoff = 0;
	image->header.e_shnum = 0;
	image->header.e_shstrndx = SHN_UNDEF;
	if (bytes)
		memcpy(bytes, &image->header, sizeof(image->header));
	return g_steal_pointer(&bytes);
}

struct binary *image_read(pid_t pid, const char *path, const struct region *head,
			  const struct region *code, bool even_altered)
{
	int memory = proc_open(pid, "mem", O_RDONLY);
	struct image image = {};
	struct binary *binary;
	char *bytes = NULL;
	bool altered;
	Elf *elf;

	if (memory < 0)
		return NULL;
	if (read_headers(&image, memory, head, code) && (even_altered || !is_altered(&image, pid)))
		bytes = read_segments(&image, memory);
	close(memory);
	if (!bytes)
		return NULL;

	/* Another tool may have put its probes in meanwhile. */
	altered = is_altered(&image, pid);
	elf_version(EV_CURRENT);
	elf = even_altered || !altered ? elf_memory(bytes, image.file_size) : NULL;
	if (!elf) {
		g_free(bytes);
		return NULL;
	}
	binary = binary_new(elf, bytes, path);
	binary->from_memory = true;
	binary->altered = altered;
	debug_file_seek_in(binary, pid);
	return binary;
}

static bool section_matches(const struct binary *binary, const char *name, int memory,
			    uint64_t bias)
{
	g_autofree void *theirs = NULL;
	const uint8_t *ours;
	GElf_Shdr header;

	if (!binary_section(binary, name, &header) || !header.sh_size)
		return true;
	ours = binary_bytes(binary, header.sh_addr, header.sh_size);
	theirs = ours ? g_malloc(header.sh_size) : NULL;
	return ours && memory_read(memory, bias + header.sh_addr, theirs, header.sh_size) &&
	       !memcmp(ours, theirs, header.sh_size);
}

bool image_matches(const struct binary *binary, pid_t pid, const struct region *code)
{
	int memory = proc_open(pid, "mem", O_RDONLY);
	uint64_t bias;
	bool same;

	if (memory < 0)
		return false;
	same = binary_bias(binary, code->start, code->offset, &bias) &&
	       section_matches(binary, ".dynstr", memory, bias) &&
	       section_matches(binary, ".eh_frame", memory, bias);
	close(memory);
	return same;
}
