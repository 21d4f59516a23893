/* SPDX-License-Identifier: MIT */
/*
 * The one table of columns. For ticks their names are:
 *   calls, calls/s, timed, samples, self%, total%, cpu% (self, as a share of one CPU), self, total,
 *   error (of self), self/call, mean, min, p50, p90, p99, p99.9, max, off-cpu, wall, disturbed,
 *   rank-min, rank-mean, rank-max, imbalance, module, source, signature, name.
 * Another event has "EVENT" (self), and "EVENT.total", "EVENT.p99" and so on. Derived columns go by
 * their own names. A profile has only the columns that it can fill.
 */
#ifndef TOOLS_VIEW_COLUMN_H
#define TOOLS_VIEW_COLUMN_H

#include "tools/view/units.h"
#include "tools/view/view.h"

struct column {
	const char *name; /* stays the same from one snapshot to the next */
	const char *title;
	const char *help;
	enum unit unit;
	uint32_t event;
	int width;     /* enough for the title and any number; a suggestion for UNIT_TEXT */
	bool standard; /* shown unless the user chooses */
	int priority;  /* when room is short, drop the highest first */
	const struct column_type *type;
	const void *formula;
};

enum mark {
	MARK_NONE,
	MARK_ESTIMATE,	  /* shown as ~ */
	MARK_NOISE,	  /* shown as ?: the standard error is over a quarter of the figure */
	MARK_LOWER_BOUND, /* shown as > */
};

/* Every const struct column * of @view, in the order for display. The view owns the list. */
const GPtrArray *columns_all(struct view *view);

/* By name or title, in any case. @error may be NULL. */
const struct column *column_find(struct view *view, const char *name, GError **error);

/* One of the figures named above for @event, or NULL if the profile cannot fill it. */
const struct column *column_of(struct view *view, const char *figure, uint32_t event);

/* The standard columns, or those in the comma-separated @names; a leading '+' adds to the first. */
GPtrArray *columns_choose(struct view *view, const char *names, GError **error);

/* Drops columns until they fit in @width cells with a gap of 1, leaving @name_width for "name". */
void columns_fit(GPtrArray *columns, int width, int name_width, const struct column *keep);

/* NAN for what is not known, for text and for a NULL column. Percentages run to 100. */
double column_value(struct view *view, const struct column *column, const struct view_row *row);
enum mark column_mark(struct view *view, const struct column *column, const struct view_row *row);

/*
 * The cell, not padded: a number with its mark in front, or "-", written to @buffer. For UNIT_TEXT
 * it is text that lives as long as the view, and has yet to go through name.h.
 */
const char *column_text(struct view *view, const struct column *column, const struct view_row *row,
			bool in_ticks, char buffer[UNIT_TEXT_SIZE]);

/* Largest first, text from A to Z, the unknown always last. Ties go by name. */
void column_sort(struct view *view, const struct column *column, bool reverse, GPtrArray *rows);

#endif
