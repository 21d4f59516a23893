/* SPDX-License-Identifier: MIT */
/*
 * The histogram of one function's calls. Costs are on a logarithmic axis. Heights are cube roots,
 * which keep the body's shape and still show the tail.
 */
#ifndef TOOLS_TOP_CHART_H
#define TOOLS_TOP_CHART_H

#include "tools/top/field.h"

/* Under the bars: the axis, its labels, and the percentiles. */
#define CHART_AXIS_LINES 3

struct chart {
	const struct histogram *histogram;
	int columns;
	double low, high; /* the values at the edges */
	double step;	  /* of the counter */
	uint64_t tick_hz; /* 0 unless values read as time */
	double *calls;	  /* by column */
	double *disturbed;
	double peak;
};

/* For a screen @width cells wide. The function must have calls in that event's histogram. */
void chart_init(struct chart *chart, const struct figures *figures, uint32_t function,
		uint32_t event, int width);
void chart_clear(struct chart *chart);

/* Draws line @line of a chart whose bars are @height lines high. */
void chart_draw(const struct chart *chart, int line, int height, int y);

#endif
