/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ANNOTATE_DISASSEMBLE_H
#define TOOLS_ANNOTATE_DISASSEMBLE_H

#include "tools/symbols/symbols.h"

/**
 * disassemble() - one instruction of @piece, at @address
 * @text:	gets the instruction. For a machine other than x86-64 that is its bytes in hex.
 * @jump:	gets where it jumps to within the same function, or 0
 *
 * Return: its length, or 0 if the file does not hold it.
 */
size_t disassemble(struct binary *binary, const struct symbol *piece, uint64_t address, bool intel,
		   char **text, uint64_t *jump);

#endif
