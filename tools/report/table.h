/* SPDX-License-Identifier: MIT */
/* Laying out a report's text. */
#ifndef TOOLS_REPORT_TABLE_H
#define TOOLS_REPORT_TABLE_H

#include "tools/report/report.h"
#include "tools/util/sink.h"

struct table {
	const struct report *report;
	struct view *view;
	const struct profile *profile;
	GPtrArray *columns; /* sized copies of those that fit, without the name, which comes last */
	int name_width;	    /* 0 for any */
	unsigned int marks; /* 1 << mark, for each one printed */
	struct sink sink;
};

struct table *table_new(const struct report *report, FILE *out);
void table_free(struct table *table);

/* Fits the columns to @rows, or to any row if it is NULL, and prints their titles. */
void table_titles(struct table *table, const GPtrArray *rows, const char *name_title);

/* @prefix goes in front of the name, after @indent levels. */
void table_row(struct table *table, const struct view_row *row, uint32_t indent,
	       const char *prefix);

/* A line of prose, made harmless and wrapped at the report's width. */
void table_say(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* @ticks as the report shows them, with the unit. */
const char *table_ticks(const struct table *table, double ticks, char buffer[UNIT_TEXT_SIZE]);

/* One function's page: its figures, histogram, callers, callees, threads and slowest calls. */
void report_detail(struct table *table, struct view_row *row);

/* The rows of a function's callers or callees. Consumes @edges. */
void table_edges(struct table *table, GPtrArray *edges, const char *prefix);

#endif
