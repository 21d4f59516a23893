// SPDX-License-Identifier: MIT
/*
 * libdw is handed sections, not files. Left to itself it looks for related files only in the
 * tool's own root, and Debian 12's reads neither zstd nor packages of split units.
 */
#include "tools/symbols/dwarf.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/symbols/ehframe.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD */

/* Leaves the section as elf_compress() would. */
static void decompress_zstd(Elf *elf, Elf_Scn *section, GElf_Shdr *header, size_t size)
{
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	g_autofree void *bytes = g_try_malloc(size);

	if (!bytes ||
	    ZSTD_decompress(bytes, size, (char *)data->d_buf + skip, data->d_size - skip) != size)
		return;
	header->sh_flags &= ~SHF_COMPRESSED;
	if (!gelf_update_shdr(section, header))
		return;
	data->d_buf = g_steal_pointer(&bytes);
	data->d_size = size;
}

struct dwarf_part dwarf_part_of(Elf *elf, Elf_Scn *section)
{
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return (struct dwarf_part){};
	if (header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &compression)) {
		if (compression.ch_type == COMPRESSED_WITH_ZSTD)
			decompress_zstd(elf, section, &header, compression.ch_size);
		else
			elf_compress(section, 0, 0);
	}
	data = elf_getdata(section, NULL);
	if (!data || !data->d_buf || gelf_getshdr(section, &header)->sh_flags & SHF_COMPRESSED)
		return (struct dwarf_part){};
	return (struct dwarf_part){ .bytes = data->d_buf, .size = data->d_size };
}

struct dwarf_part dwarf_part_named(Elf *elf, const char *name)
{
	g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
	Elf_Scn *section = elf_section(elf, name, NULL);
	struct dwarf_part part;

	if (!section) {
		section = elf_section(elf, old_name, NULL);
		/* This fails, and does no harm, if it was done before. */
		elf_compress_gnu(section, 0, 0);
	}
	part = dwarf_part_of(elf, section);
	part.name = name;
	return part;
}

/* Returns the section's index. */
static size_t add_section(Elf *elf, GString *names, const struct dwarf_part *part, GElf_Word type)
{
	GElf_Shdr header = { .sh_name = names->len, .sh_type = type, .sh_size = part->size };
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data || !gelf_update_shdr(section, &header))
		g_error("out of memory");
	data->d_buf = (void *)part->bytes;
	data->d_size = part->size;
	g_string_append_len(names, part->name, strlen(part->name) + 1);
	return elf_ndxscn(section);
}

/* An ELF file that is being written, and never will be, refers to its sections and copies none. */
static Elf *blank_like(Elf *like, GElf_Ehdr *header)
{
	int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_WRITE, NULL);

	elf_cntl(elf, ELF_C_FDDONE);
	if (fd >= 0)
		close(fd);
	if (gelf_getehdr(like, header) && gelf_newehdr(elf, gelf_getclass(like)))
		return elf;
	elf_end(elf);
	return NULL;
}

Dwarf *dwarf_assemble(Elf *like, const struct dwarf_part *parts, size_t count)
{
	GElf_Ehdr header;
	Elf *elf = blank_like(like, &header);
	struct dwarf_part table = { .name = "" };
	GString *names;

	if (!elf)
		return NULL;
	names = g_string_new_len("", 1);
	for (size_t i = 0; i < count; i++) {
		if (parts[i].size)
			add_section(elf, names, &parts[i], SHT_PROGBITS);
	}
	/* The string's terminator stands for the table's own empty name. */
	table.size = names->len + 1;
	table.bytes = g_memdup2(names->str, table.size);
	header.e_shstrndx = add_section(elf, names, &table, SHT_STRTAB);
	g_string_free(names, true);
	return gelf_update_ehdr(elf, &header) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

/* The large sections about variables and macros are of no use here, and stay compressed. */
static Dwarf *read_file(Elf *elf)
{
	static const char *const names[] = { ".debug_info",   ".debug_abbrev",	   ".debug_str",
					     ".debug_line",   ".debug_line_str",   ".debug_addr",
					     ".debug_ranges", ".debug_rnglists",   ".debug_frame",
					     ".debug_types",  ".debug_str_offsets" };
	struct dwarf_part parts[G_N_ELEMENTS(names)];

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		parts[i] = dwarf_part_named(elf, names[i]);
	return dwarf_assemble(elf, parts, G_N_ELEMENTS(parts));
}

/* The path of the shared file, and what identifies it. */
struct link {
	const char *path;
	char *id; /* in hex */
};

/*
 * GNU's section holds a path and a build-id. That of DWARF 5 starts with a version and a flag, and
 * has the length of its checksum before that.
 */
static struct link link_in(Elf *elf)
{
	struct dwarf_part part = dwarf_part_named(elf, ".debug_sup");
	size_t skip = part.size ? 3 : 0;
	struct eh_cursor cursor;
	const uint8_t *end;

	if (!skip)
		part = dwarf_part_named(elf, ".gnu_debugaltlink");
	end = part.size > skip ? memchr(part.bytes + skip, 0, part.size - skip) : NULL;
	if (!end)
		return (struct link){};
	cursor = (struct eh_cursor){ .at = end + 1, .end = part.bytes + part.size };
	if (skip)
		eh_read_number(&cursor, DW_EH_PE_uleb128);
	return (struct link){ .path = (const char *)part.bytes + skip,
			      .id = hex_of(cursor.at, cursor.end - cursor.at) };
}

static bool is_shared_file(Elf *elf, const void *id)
{
	g_autofree char *own = elf_build_id(elf) ?: link_in(elf).id;

	return !g_strcmp0(own, id);
}

Dwarf *dwarf_open(struct binary *binary, Elf *elf, const char *path)
{
	Dwarf *dwarf = elf && dwarf_part_named(elf, ".debug_info").size ? read_file(elf) : NULL;
	struct link link = dwarf ? link_in(elf) : (struct link){};
	Elf *shared;

	if (!link.path)
		return dwarf;
	shared = shared_debug_file(binary, path, link.path, link.id, is_shared_file);
	if (shared)
		dwarf_setalt(dwarf, read_file(shared));
	g_free(link.id);
	return dwarf;
}
