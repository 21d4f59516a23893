/* SPDX-License-Identifier: MIT */
/* The four lists of rows, as lines: sorted, filtered and folded, with a cursor that stays put. */
#ifndef TOOLS_TOP_TABLE_H
#define TOOLS_TOP_TABLE_H

#include "tools/top/cursor.h"
#include "tools/top/field.h"
#include "tools/top/options.h"

enum table_kind {
	TABLE_FUNCTIONS,
	TABLE_TREE,
	TABLE_BOTTOM_UP,
	TABLE_THREADS,
	TABLE_KINDS
};

struct line {
	struct view_row *row;
	uint64_t key;
	int parent; /* a line, or -1 */
	int depth;
	bool last; /* of its parent's */
	bool open;
};

struct table {
	enum table_kind kind;
	char *layout; /* see fields_pick() */
	char sort[COLUMN_NAME_SIZE];
	bool reverse;

	GPtrArray *all_fields, *fields;
	const struct field *sorted_by;
	GArray *lines;
	struct cursor cursor;

	GHashTable *folds; /* by key: whether it is open, once that is settled */
	bool all_open;
	bool following;	       /* the user has moved the cursor, so it keeps to its row */
	int64_t hold_until_us; /* until then, rows keep their order */
};

static inline struct line *table_at(const struct table *table, int index)
{
	return &g_array_index(table->lines, struct line, index);
}

void table_init(struct table *table, enum table_kind kind, bool live);
void table_clear(struct table *table);

/* Takes the columns and the order from @options. False if it names one that @figures lacks. */
bool table_apply(struct table *table, const struct figures *figures,
		 const struct top_options *options, GError **error);

/* Finds the columns of the layout, and the one to sort by, among those of @figures. */
void table_choose_fields(struct table *table, const struct figures *figures);

/* Makes the lines anew. A tree opens down to what @filter or @search match; both may be NULL. */
void table_build(struct table *table, const struct figures *figures, char *const *filter,
		 char *const *search);

/* The line under the cursor, or NULL. */
const struct line *table_line(const struct table *table);

bool line_has_children(struct view *view, const struct line *line);

/* Call when the user has moved the cursor. */
void table_touch(struct table *table);

/* Moves to the nearest match from line @from on, by @step and around the end. */
bool table_search(struct table *table, struct view *view, char *const *pattern, int from, int step);

/* These take effect at the next table_build(). */
void table_sort(struct table *table, const char *name, bool reverse);
void table_fold(struct table *table, const struct line *line, bool open);
void table_fold_all(struct table *table, bool open);
void table_toggle_field(struct table *table, const struct field *field);

#endif
