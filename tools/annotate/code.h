/* SPDX-License-Identifier: MIT */
/* A profiled function's machine code, with its samples and its places in the source. */
#ifndef TOOLS_ANNOTATE_CODE_H
#define TOOLS_ANNOTATE_CODE_H

#include "tools/profile/profile.h"
#include "tools/symbols/symbols.h"

/* A line of source. The file is NULL if it is not known. */
struct place {
	const char *file;
	unsigned int line;
};

struct instruction {
	uint64_t address;
	uint64_t samples;
	char *text;
	struct place own;    /* in the function itself: for inlined code, the call */
	struct place origin; /* where the code was written */
	const char *inlined; /* the function that it was written in, if that is another */
	bool starts_piece;   /* the first of a part that lies apart from the one before */
	bool is_target;	     /* of a jump within the function */
};

struct code {
	const struct profile_function *function;
	struct binary *binary;
	GArray *instructions;
	uint64_t samples;
};

/*
 * Reads @function from the file at @path, or with NULL from where the profile says. Fails if that
 * is not the file that ran.
 */
bool code_read(struct code *code, const struct profile *profile, uint32_t function,
	       const char *path, bool intel, GError **error);
void code_clear(struct code *code);

#endif
