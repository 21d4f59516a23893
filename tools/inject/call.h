/* SPDX-License-Identifier: MIT */
/* One function call, made by a borrowed thread. */
#ifndef TOOLS_INJECT_CALL_H
#define TOOLS_INJECT_CALL_H

#include "tools/inject/target.h"

#define CALL_TEXT_BYTES 512

/**
 * struct call - what to call, and what came of it
 * @text:	if not NULL, is copied into the process and passed as the first argument
 * @on_null:	if not 0, is called after a @function that returns 0, and gives @excuse
 * @err:	errno as @function left it; the thread gets its own back
 */
struct call {
	uint64_t function;
	uint64_t args[6];
	const char *text;
	uint64_t on_null;

	uint64_t result;
	uint64_t excuse;
	int err;
};

bool call_make(const struct target *target, struct call *call, GError **error);

#endif
