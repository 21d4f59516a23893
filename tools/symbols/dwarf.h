/* SPDX-License-Identifier: MIT */
/* Opens debugging information in each of the forms that toolchains and distributions give it. */
#ifndef TOOLS_SYMBOLS_DWARF_H
#define TOOLS_SYMBOLS_DWARF_H

#include "tools/symbols/binary.h"

#define DWARF_PARTS_MAX 16

/* The contents of a section, or a part of them. */
struct dwarf_part {
	const char *name;
	const uint8_t *bytes;
	size_t size;
};

/* Decompressed, and valid for good. It is empty if @section is NULL or damaged. */
struct dwarf_part dwarf_part_of(Elf *elf, Elf_Scn *section);

/* The same for the section called @name, such as ".debug_info", or its ".zdebug_info". */
struct dwarf_part dwarf_part_named(Elf *elf, const char *name);

/* What libdw would read from a file that is for the machine of @like and holds @parts; or NULL. */
Dwarf *dwarf_assemble(Elf *like, const struct dwarf_part *parts, size_t count);

/* Frees that. It may be NULL. */
void dwarf_discard(Dwarf *dwarf);

/* What @elf holds, with what dwz has moved from there to a file that others share; or NULL. */
Dwarf *dwarf_open(struct binary *binary, Elf *elf, const char *path);

/*
 * With -gsplit-dwarf, @elf has only the @skeleton of each unit. Finds the rest, in a .dwo file or a
 * package of them. The names of its source files are those of the skeleton.
 */
bool dwarf_split_unit(struct binary *binary, Elf *elf, Dwarf_Die *skeleton, Dwarf_Die *unit);

#endif
