/* SPDX-License-Identifier: MIT */
/* The entries of .eh_frame, which stripping leaves in place, and the numbers that they are made of.
 */
#ifndef TOOLS_SYMBOLS_EHFRAME_H
#define TOOLS_SYMBOLS_EHFRAME_H

#include "tools/symbols/symbols.h"

/* Bytes that load at @address. Reading past @end gives zeros, and sets @failed. */
struct eh_cursor {
	const uint8_t *at, *end;
	uint64_t address;
	bool failed;
};

uint8_t eh_read_byte(struct eh_cursor *cursor);

/* A number in the format that the low bits of a DW_EH_PE @encoding give; a pointer by all of them.
 */
uint64_t eh_read_number(struct eh_cursor *cursor, uint8_t encoding);
uint64_t eh_read_pointer(struct eh_cursor *cursor, uint8_t encoding);

/* A stretch of code, and the address of its table of exception handlers, or 0. */
struct eh_entry {
	uint64_t start, size, table;
};

void eh_frame_each(const struct binary *binary,
		   void (*visit)(void *data, const struct eh_entry *entry), void *data);

#endif
