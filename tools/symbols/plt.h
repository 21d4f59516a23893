/* SPDX-License-Identifier: MIT */
/* The stubs of a binary's procedure linkage tables, as bfd, gold, lld and mold write them. */
#ifndef TOOLS_SYMBOLS_PLT_H
#define TOOLS_SYMBOLS_PLT_H

#include "tools/symbols/symbols.h"

/**
 * struct plt_stub - a stretch of such a table
 * @slot:	the word of the global offset table that it jumps through; or 0 for the code that
 *		the stubs share, such as that which has the loader bind one
 * @only_jumps:	so that a jump through @slot does just as well. The stubs of mold also tell the
 *		loader, in %r11, which slot it is to bind.
 */
struct plt_stub {
	uint64_t address, size;
	uint64_t slot;
	bool only_jumps;
};

/* An array that covers those tables, for the caller to free. */
GArray *plt_stubs(const struct binary *binary);

#endif
