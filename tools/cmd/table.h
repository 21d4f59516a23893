/* SPDX-License-Identifier: MIT */
/* The options that shape a table of functions, in report and in top. */
#ifndef TOOLS_CMD_TABLE_H
#define TOOLS_CMD_TABLE_H

#include "tools/util/options.h"

struct table_options {
	char *sort, *columns;
	gboolean reverse, in_ticks;
};

/* clang-format off */
#define TABLE_OPTIONS(table)                                                              \
	OPTION_WORD("sort", 's', &(table)->sort, "Sort by COLUMN", "COLUMN"),             \
	OPTION_FLAG("reverse", 'r', &(table)->reverse, "Smallest first"),                 \
	OPTION_WORD("columns", 'c', &(table)->columns,                                    \
		    "Show these columns; with a leading +, add them", "COLUMN,..."),      \
	OPTION_FLAG("ticks", 0, &(table)->in_ticks, "Show ticks in place of time")
/* clang-format on */

#endif
