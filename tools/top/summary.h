/* SPDX-License-Identifier: MIT */
/* A frame in a few words and figures, for the header on the screen and in batch mode. */
#ifndef TOOLS_TOP_SUMMARY_H
#define TOOLS_TOP_SUMMARY_H

#include "tools/top/frame.h"
#include "tools/view/units.h"

struct summary {
	double cpu_percent, overhead_percent; /* NAN if unknown */
	char cpu[UNIT_TEXT_SIZE], calls[UNIT_TEXT_SIZE], overhead[UNIT_TEXT_SIZE];
	char elapsed[UNIT_TEXT_SIZE];
	char span[2 * UNIT_TEXT_SIZE]; /* "last 1.5s", "since start" */
	unsigned int threads;	       /* that have not ended */
};

void summarize(const struct frame *frame, struct summary *summary);

#endif
