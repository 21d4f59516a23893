/* SPDX-License-Identifier: MIT */
/* What the command line asks of top, on the screen or in batch mode. */
#ifndef TOOLS_TOP_OPTIONS_H
#define TOOLS_TOP_OPTIONS_H

#include <stdbool.h>

struct top_options {
	double delay_s;				      /* 0: as the feed sees fit */
	unsigned int count;			      /* of refreshes; 0: no limit */
	unsigned int rows;			      /* in batch mode; 0: all */
	const char *sort, *columns, *filter, *output; /* each may be NULL */
	bool reverse;
	bool since_start;
	bool in_ticks;
};

#endif
