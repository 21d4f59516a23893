// SPDX-License-Identifier: MIT
/*
 * libdw is handed sections, not files. Left to itself it looks for related files only in the
 * tool's own root, and Debian 12's reads neither zstd nor packages of split units.
 */
#include "tools/symbols/dwarf.h"

#include <dwarf.h>
#include <zstd.h>

#include "tools/symbols/ehframe.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD */
#define FIRST_PART 2
#define NAME_SIZE 32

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

/* An ELF file of nothing but headers. Its first section has the names of the others. */
struct shell {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_PART + DWARF_PARTS_MAX];
	char names[NAME_SIZE * (1 + DWARF_PARTS_MAX)];
};

static struct shell *shell_for(GElf_Half machine, const struct dwarf_part *parts, size_t count)
{
	struct shell *shell = g_new0(struct shell, 1);
	const Elf64_Shdr names = { .sh_type = SHT_STRTAB,
				   .sh_offset = offsetof(struct shell, names),
				   .sh_size = sizeof(shell->names) };

	shell->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shoff = offsetof(struct shell, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = FIRST_PART + count,
		.e_shstrndx = FIRST_PART - 1,
	};
	shell->sections[FIRST_PART - 1] = names;
	for (size_t i = 0; i < count; i++) {
		Elf64_Shdr *section = &shell->sections[FIRST_PART + i];

		*section = names;
		section->sh_type = parts[i].size ? SHT_PROGBITS : SHT_NOBITS;
		section->sh_name = NAME_SIZE * (i + 1);
		g_strlcpy(shell->names + section->sh_name, parts[i].name, NAME_SIZE);
	}
	return shell;
}

/* Sections can be gigabytes, so they are not copied: libelf's descriptors are pointed at them. */
Dwarf *dwarf_assemble(Elf *like, const struct dwarf_part *parts, size_t count)
{
	GElf_Ehdr header = {};
	struct shell *shell;
	Dwarf *dwarf;
	Elf *elf;

	gelf_getehdr(like, &header);
	shell = shell_for(header.e_machine, parts, count);
	elf = elf_memory((char *)shell, sizeof(*shell));
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *section = elf_getscn(elf, FIRST_PART + i);
		/* Which of the two libdw reads depends on its version. */
		Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

		for (size_t j = 0; j < G_N_ELEMENTS(views) && views[j]; j++) {
			views[j]->d_buf = (void *)parts[i].bytes;
			views[j]->d_size = parts[i].size;
		}
	}
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!dwarf) {
		elf_end(elf);
		g_free(shell);
	}
	return dwarf;
}

void dwarf_discard(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	char *shell = elf_rawfile(elf, NULL);

	dwarf_end(dwarf);
	elf_end(elf);
	g_free(shell);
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
