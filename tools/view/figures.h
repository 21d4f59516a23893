/* SPDX-License-Identifier: MIT */
/* The kinds of column, and how each is worked out. */
#ifndef TOOLS_VIEW_FIGURES_H
#define TOOLS_VIEW_FIGURES_H

#include "tools/view/column.h"

/* What a profile must have for a column to exist. */
enum need {
	NEEDS_CALLS = 1 << 0,
	NEEDS_SAMPLES = 1 << 1,
	NEEDS_OFF_CPU = 1 << 2,
	NEEDS_CAUSES = 1 << 3,
	NEEDS_RANKS = 1 << 4,
};

/* Which figure's error and bounds decide a cell's mark. */
enum basis {
	BASIS_NONE,
	BASIS_CALLS,
	BASIS_SELF,
	BASIS_TOTAL,
	BASIS_PER_CALL
};

struct column_type {
	const char *name; /* NULL ends the table */
	const char *title;
	const char *help;
	enum unit unit;
	enum basis basis;
	unsigned int needs;
	bool per_event;
	int priority; /* 0: not standard */
	double fraction;
	double (*value)(struct view *view, const struct column *column, const struct view_row *row);
	const char *(*text)(struct view *view, const struct view_row *row);
};

/* The figures, then the columns of text, which other events' and derived columns go in front of. */
extern const struct column_type figure_types[], text_types[];

/* For a column whose formula is a struct derived. */
extern const struct column_type derived_type;

#endif
