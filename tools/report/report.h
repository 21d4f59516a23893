/* SPDX-License-Identifier: MIT */
/* Reports as text and CSV. Errors stay in @out. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "tools/view/column.h"

#include <stdio.h>

enum report_kind {
	REPORT_FLAT,
	REPORT_TREE,
	REPORT_BOTTOM_UP,
	REPORT_CALLERS,
	REPORT_CALLEES,
	REPORT_GRAPH, /* callers and callees */
	REPORT_DETAIL,
	REPORT_THREADS,
	REPORT_PROCESSES,
	REPORT_MODULES,
	REPORT_SKIPPED,
};

/* As --view spells them; ends with NULL. */
extern const char *const report_kind_names[];

struct report {
	struct view *view;
	enum report_kind kind;
	const bool *subjects; /* by function: whose callers or details to show; NULL for all */
	GPtrArray *columns;
	bool columns_chosen; /* by the user, so none is dropped to fit */
	const struct column *sort;
	bool reverse;
	uint32_t event;	    /* what min_percent is a share of */
	double min_percent; /* rows with a smaller total are left out */
	bool prune;	    /* have report_arrange() set min_percent to suit a tree */
	uint32_t limit;	    /* of rows; 0 for all */
	int width;	    /* 0 for any */
	bool in_ticks;
};

static inline bool report_is_tree(const struct report *report)
{
	return report->kind == REPORT_TREE || report->kind == REPORT_BOTTOM_UP;
}

/* Whether it shows each function with its callers or callees. */
static inline bool report_is_graph(const struct report *report)
{
	return report->kind >= REPORT_CALLERS && report->kind <= REPORT_DETAIL;
}

/* Sets the columns and the order from the user's words, or from the defaults where they are NULL.
 */
bool report_arrange(struct report *report, const char *columns, const char *sort, GError **error);

/* A new list of the report's outermost rows, in order, before the limit. */
GPtrArray *report_rows(const struct report *report);

/*
 * Calls @visit for each row, up to the limit; in a tree, depth first. Returns how many rows were
 * left out, not counting what lies under them.
 */
uint32_t report_walk(const struct report *report,
		     void (*visit)(struct view_row *row, void *context), void *context);

void report_text(const struct report *report, FILE *out);
void report_csv(const struct report *report, FILE *out);

/* The short table that ends a run: a heading, the top functions, what profiling cost, the notes. */
void report_summary(const struct profile *profile, FILE *out);

/* The width of @out if it is a terminal, else 0. */
int report_width(FILE *out);

#endif
