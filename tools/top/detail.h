/* SPDX-License-Identifier: MIT */
/* The page about one function, as a list of lines. */
#ifndef TOOLS_TOP_DETAIL_H
#define TOOLS_TOP_DETAIL_H

#include "tools/top/chart.h"

enum section {
	SECTION_SLOWEST,
	SECTION_CALLERS,
	SECTION_CALLEES,
	SECTION_THREADS,
	SECTIONS
};

enum item_kind {
	ITEM_TEXT,
	ITEM_TILE_TITLES,
	ITEM_TILE_VALUES,
	ITEM_LEGEND,
	ITEM_CHART,
	ITEM_HEADING,
	ITEM_SLOW_CALL,
	ITEM_ROW,
	ITEM_MORE,
};

struct item {
	enum item_kind kind;
	enum section section;
	int number;	  /* the first tile, the line of the chart, or how many more there are */
	const void *data; /* the text, the slow call or the row */
	uint64_t key;	  /* 0 unless the cursor can stop here */
};

struct detail {
	/* What the user chose. */
	GArray *trail; /* keys of the functions opened one from another, the current one last */
	uint32_t event;
	bool unfolded[SECTIONS];
	uint64_t spelled_out; /* the slow call whose whole path is shown */
	uint64_t selected;
	int first;

	/* What detail_build() made of it. */
	const struct view_row *row; /* NULL if the frame lacks the function */
	GArray *items;
	GPtrArray *texts, *all_fields, *tiles, *fields[SECTIONS];
	struct chart chart;
	int chart_height, width, height;
	bool in_ticks;
};

struct detail *detail_new(void);
void detail_free(struct detail *detail);

/* Lays the page out for @width by @height cells. */
void detail_build(struct detail *detail, const struct figures *figures, int width, int height);

/* The tile after the last that shares a line with tile @first. */
int detail_tiles_end(const struct detail *detail, int first);

#endif
