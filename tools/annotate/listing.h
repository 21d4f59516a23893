/* SPDX-License-Identifier: MIT */
/* Annotated code as text. */
#ifndef TOOLS_ANNOTATE_LISTING_H
#define TOOLS_ANNOTATE_LISTING_H

#include "tools/annotate/code.h"
#include "tools/annotate/source.h"

struct listing {
	struct sources *sources;
	bool source, assembly;
	bool whole; /* leave nothing out of a long function */
	bool colour;
};

/* Prints to standard output. */
void listing_print(const struct listing *listing, const struct code *code);

#endif
