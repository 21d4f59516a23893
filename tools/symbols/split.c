// SPDX-License-Identifier: MIT
/* Split DWARF: the units in .dwo files, and in packages of them (DWARF 5, section 7.3.5). */
#include <dwarf.h>

#include "tools/symbols/dwarf.h"

#define INDEX_HEADER_SIZE 16

enum {
	INFO,
	ABBREVIATIONS,
	STRING_OFFSETS,
	RANGE_LISTS,
	STRINGS,
	ADDRESSES,
	RANGES,
	PARTS
};

/* Each unit of a package has its own stretch of those with a @column in the index. */
static const struct {
	const char *name;
	uint32_t column;
} kinds[] = {
	[INFO] = { ".debug_info.dwo", DW_SECT_INFO },
	[ABBREVIATIONS] = { ".debug_abbrev.dwo", DW_SECT_ABBREV },
	[STRING_OFFSETS] = { ".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS },
	[RANGE_LISTS] = { ".debug_rnglists.dwo", DW_SECT_RNGLISTS },
	[STRINGS] = { ".debug_str.dwo", 0 },
};

struct search {
	uint64_t id;
	struct dwarf_part addresses,
		ranges; /* which the linker has filled in, beside the skeleton */
	Dwarf_Die *unit;
};

static void narrow(struct dwarf_part *part, uint64_t offset, uint64_t size)
{
	if (offset < part->size) {
		part->bytes += offset;
		part->size = MIN(size, part->size - offset);
	} else {
		part->size = 0;
	}
}

/* 0 outside @part. */
static uint64_t number_at(struct dwarf_part part, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	narrow(&part, offset, size);
	if (part.size == size)
		memcpy(&number, part.bytes, size);
	return number;
}

/* Narrows a package's @parts to those of unit @id. */
static bool pick_from_package(struct dwarf_part index, uint64_t id, struct dwarf_part *parts)
{
	uint64_t columns = number_at(index, 4, 4), units = number_at(index, 8, 4);
	uint64_t slots = number_at(index, 12, 4), table = INDEX_HEADER_SIZE + 12 * slots, row = 0;

	if (table + 4 * columns > index.size)
		return false;
	for (uint64_t slot = 0; slot < slots && !row; slot++) {
		if (number_at(index, INDEX_HEADER_SIZE + 8 * slot, 8) == id)
			row = number_at(index, INDEX_HEADER_SIZE + 8 * slots + 4 * slot, 4);
	}
	/* A row of headings is followed by the rows of offsets, and then by those of sizes. */
	for (uint64_t column = 0; row && column < columns; column++) {
		uint64_t cell = table + 4 * (row * columns + column);

		for (size_t i = 0; i < STRINGS; i++) {
			if (kinds[i].column == number_at(index, table + 4 * column, 4))
				narrow(&parts[i], number_at(index, cell, 4),
				       number_at(index, cell + 4 * units * columns, 4));
		}
	}
	return row;
}

/* Before DWARF 5 the id was an attribute, and not in the unit's header. */
static uint64_t id_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	uint64_t id = 0;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_GNU_dwo_id, &attribute), &id))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool find_in_parts(Elf *elf, const struct dwarf_part *parts, const struct search *search)
{
	Dwarf *dwarf = dwarf_assemble(elf, parts, PARTS);
	Dwarf_CU *at = NULL;

	while (dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, search->unit, NULL)) {
		if (id_of(search->unit) == search->id)
			return true;
	}
	dwarf_discard(dwarf);
	return false;
}

static bool holds_unit(Elf *elf, const void *data)
{
	struct dwarf_part index = dwarf_part_named(elf, ".debug_cu_index");
	const struct search *search = data;
	struct dwarf_part parts[PARTS] = { [ADDRESSES] = search->addresses,
					   [RANGES] = search->ranges };
	GElf_Shdr wanted, header;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		parts[i] = dwarf_part_named(elf, kinds[i].name);
	if (index.size)
		return pick_from_package(index, search->id, parts) &&
		       find_in_parts(elf, parts, search);
	if (find_in_parts(elf, parts, search))
		return true;

	/* With -fdebug-types-section, each type comes first in a section of the same name. */
	for (Elf_Scn *section = elf_section(elf, kinds[INFO].name, &wanted);
	     section && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_name != wanted.sh_name)
			continue;
		parts[INFO] = dwarf_part_of(elf, section);
		parts[INFO].name = kinds[INFO].name;
		if (find_in_parts(elf, parts, search))
			return true;
	}
	return false;
}

/* DWARF 5 took over GNU's attributes under other numbers. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned int standard, unsigned int gnu,
			       Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, standard, attribute) ?: dwarf_attr(die, gnu, attribute);
}

/* The section @name from where the unit's share of it starts, as @new_name. */
static struct dwarf_part share_of(Elf *elf, const char *name, const char *new_name,
				  Dwarf_Attribute *base)
{
	struct dwarf_part part = dwarf_part_named(elf, name);
	Dwarf_Word offset;

	narrow(&part, dwarf_formudata(base, &offset) ? 0 : offset, part.size);
	part.name = new_name;
	return part;
}

bool dwarf_split_unit(struct binary *binary, Elf *elf, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(either(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	struct search search = { .unit = unit };

	if (!name)
		return false;
	search.id = id_of(skeleton);
	search.addresses =
		share_of(elf, ".debug_addr", ".debug_addr.dwo",
			 either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute));
	search.ranges = share_of(elf, ".debug_ranges", ".debug_ranges.dwo",
				 dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute));
	return split_debug_file(binary,
				dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)),
				name, holds_unit, &search);
}
