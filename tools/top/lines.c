// SPDX-License-Identifier: MIT
/* Turns the rows of a frame into the lines of a table. */
#include "tools/top/pattern.h"
#include "tools/top/table.h"

/* While rows keep their order, so many past the end of the screen do too. */
#define HOLD_LINES 500

/* The tree opens by itself along paths with this share of the time. */
#define OPEN_SHARE 0.1

enum path_flag {
	LEADS_TO_FILTER = 1 << 0, /* it, or a path under it, matches */
	UNDER_FILTER = 1 << 1,	  /* it, or a path above it, matches */
	OPENS = 1 << 2,		  /* a path under it matches the filter or the search */
};

struct builder {
	struct table *table;
	const struct figures *figures;
	struct view *view;
	char *const *filter;
	bool *filtered;	    /* by function; NULL if there is no filter */
	uint8_t *paths;	    /* enum path_flag, by path; NULL if nothing is looked for */
	GHashTable *held;   /* by key: 1 + the line that it had; NULL if rows may move */
	GPtrArray *threads; /* by process: a list of rows */
	GArray *pending;    /* a stack of lines, since a tree can be deeper than ours */
};

static uint8_t *flag_paths(const struct view *view, const bool *filtered, const bool *searched)
{
	uint8_t *flags = g_new0(uint8_t, view->nr_paths + 1);

	for (uint32_t i = view->nr_paths; i--;) {
		const struct view_row *row = view->paths[i];

		if (filtered && filtered[row->id])
			flags[i] |= LEADS_TO_FILTER | UNDER_FILTER;
		if (!row->depth)
			continue;
		flags[row->parent->number] |= flags[i] & LEADS_TO_FILTER;
		if (flags[i] || (searched && searched[row->id]))
			flags[row->parent->number] |= OPENS;
	}
	for (uint32_t i = 0; i < view->nr_paths; i++)
		if (view->paths[i]->depth)
			flags[i] |= flags[view->paths[i]->parent->number] & UNDER_FILTER;
	return flags;
}

static bool passes(const struct builder *builder, const struct view_row *row, bool root)
{
	if (!builder->filter || row->kind == ROW_PROCESS)
		return true;
	if (row->kind == ROW_THREAD)
		return pattern_matches(builder->filter, view_name(builder->view, row));
	if (builder->paths)
		return builder->paths[row->number] & (LEADS_TO_FILTER | UNDER_FILTER);
	return !root || builder->filtered[row->id];
}

bool line_has_children(struct view *view, const struct line *line)
{
	return line->row->kind == ROW_PROCESS ||
	       (line->row->kind != ROW_THREAD && view_has_children(view, line->row));
}

static bool is_open(const struct builder *builder, const struct line *line)
{
	struct table *table = builder->table;
	const struct view_row *row = line->row;
	void *settled;

	if (row->kind == ROW_PATH && builder->paths && builder->paths[row->number] & OPENS &&
	    !builder->filter)
		return true;
	if (g_hash_table_lookup_extended(table->folds, GSIZE_TO_POINTER(line->key), NULL, &settled))
		return settled;
	if (row->kind == ROW_PROCESS)
		return true;
	if (row->kind != ROW_PATH)
		return table->all_open && row->cost[PROFILE_TICKS].self * 1000 >
						  builder->view->whole->cost[PROFILE_TICKS].total;
	if (table->all_open || (builder->paths && builder->paths[row->number] & OPENS))
		return true;
	if (row->cost[PROFILE_TICKS].total <=
	    OPEN_SHARE * builder->view->whole->cost[PROFILE_TICKS].total)
		return false;
	table_fold(table, line, true);
	return true;
}

static GPtrArray *group_threads(struct view *view)
{
	GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) all = view_threads(view);

	for (uint32_t i = 0; i < view->profile->nr_processes; i++)
		g_ptr_array_add(lists, g_ptr_array_new());
	for (unsigned int i = 0; i < all->len; i++) {
		struct view_row *row = all->pdata[i];

		g_ptr_array_add(lists->pdata[view->profile->threads[row->id].process], row);
	}
	return lists;
}

/* The frame's own list is kept in order, so that typing a filter does not sort it again. */
static GPtrArray *sorted_functions(const struct builder *builder)
{
	struct frame *frame = builder->figures->frame;
	const struct table *table = builder->table;
	const char *name = table->sorted_by->column.name;

	if (strcmp(frame->wish.sort, name) != 0 || frame->wish.reverse != table->reverse) {
		if (table->sorted_by->kind == FIELD_CHANGE)
			field_sort(builder->figures, table->sorted_by, table->reverse,
				   frame->functions);
		else
			frame_sort(frame, table->sorted_by->base, table->reverse);
		g_strlcpy(frame->wish.sort, name, sizeof(frame->wish.sort));
		frame->wish.reverse = table->reverse;
	}
	return g_ptr_array_ref(frame->functions);
}

static GPtrArray *sorted_children(const struct builder *builder, const struct line *parent)
{
	const struct table *table = builder->table;
	struct view *view = builder->view;
	GPtrArray *rows;

	if (table->kind == TABLE_FUNCTIONS)
		return sorted_functions(builder);
	if (table->kind == TABLE_THREADS)
		rows = parent ? g_ptr_array_ref(builder->threads->pdata[parent->row->id])
			      : view_processes(view);
	else if (parent)
		rows = view_children(view, parent->row);
	else
		rows = table->kind == TABLE_TREE ? view_tree(view) : view_bottom_up(view);
	field_sort(builder->figures, table->sorted_by, table->reverse, rows);
	return rows;
}

/* While lines are being put in order, their depth holds their old place. */
static int compare_places(const void *left, const void *right)
{
	return ((const struct line *)left)->depth - ((const struct line *)right)->depth;
}

/* Appends the lines under line number @index, or -1, to @lines: those that are held, then the rest.
 */
static void list_children(const struct builder *builder, int index, GArray *lines)
{
	const struct line *parent = index < 0 ? NULL : table_at(builder->table, index);
	g_autoptr(GPtrArray) rows = sorted_children(builder, parent);
	g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct line));
	unsigned int start = lines->len, end = start;

	g_array_set_size(lines, start + rows->len);
	for (unsigned int i = 0; i < rows->len; i++) {
		struct line line = { .row = rows->pdata[i], .parent = index };

		if (!passes(builder, line.row, !parent))
			continue;
		line.key =
			frame_row_key(builder->figures->frame, line.row, parent ? parent->key : 0);
		if (builder->held)
			line.depth = GPOINTER_TO_INT(
				g_hash_table_lookup(builder->held, GSIZE_TO_POINTER(line.key)));
		if (line.depth)
			g_array_append_val(held, line);
		else
			g_array_index(lines, struct line, end++) = line;
	}
	g_array_set_size(lines, end);
	g_array_sort(held, compare_places);
	g_array_insert_vals(lines, start, held->data, held->len);
	for (unsigned int i = start; i < lines->len; i++) {
		g_array_index(lines, struct line, i).depth = parent ? parent->depth + 1 : 0;
		g_array_index(lines, struct line, i).last = i + 1 == lines->len;
	}
}

static void push_children(const struct builder *builder, int index)
{
	GArray *pending = builder->pending;
	unsigned int low = pending->len;

	list_children(builder, index, pending);
	for (unsigned int high = pending->len; low + 1 < high; low++, high--) {
		struct line *a = &g_array_index(pending, struct line, low);
		struct line *b = &g_array_index(pending, struct line, high - 1);
		struct line swapped = *a;

		*a = *b;
		*b = swapped;
	}
}

static void list_tree(struct builder *builder)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct line));
	GArray *lines = builder->table->lines;

	builder->pending = pending;
	push_children(builder, -1);
	while (pending->len) {
		struct line line = g_array_index(pending, struct line, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		line.open = is_open(builder, &line) && line_has_children(builder->view, &line);
		g_array_append_val(lines, line);
		if (line.open)
			push_children(builder, lines->len - 1);
	}
	builder->pending = NULL;
}

static GHashTable *hold_lines(const struct table *table)
{
	int count = MIN(table->cursor.first + table->cursor.height + HOLD_LINES,
			(int)table->lines->len);
	GHashTable *held;

	if (g_get_monotonic_time() >= table->hold_until_us)
		return NULL;
	held = g_hash_table_new(NULL, NULL);
	for (int i = 0; i < count; i++)
		g_hash_table_insert(held, GSIZE_TO_POINTER(table_at(table, i)->key),
				    GINT_TO_POINTER(i + 1));
	return held;
}

/* Keeps the row with @key under the cursor, and at its height on the screen if that can be. */
static void follow(struct table *table, uint64_t key)
{
	struct cursor *cursor = &table->cursor;

	for (unsigned int i = 0; key && i < table->lines->len; i++) {
		if (table_at(table, i)->key == key) {
			cursor->first += (int)i - cursor->line;
			cursor->line = i;
			break;
		}
	}
	cursor_fit(cursor, table->lines->len, cursor->height);
}

void table_build(struct table *table, const struct figures *figures, char *const *filter,
		 char *const *search)
{
	struct view *view = figures->frame->view;
	g_autofree bool *filtered = pattern_functions(filter, view->profile);
	g_autofree bool *searched = NULL;
	g_autofree uint8_t *paths = NULL;
	g_autoptr(GHashTable) held = hold_lines(table);
	g_autoptr(GPtrArray) threads = table->kind == TABLE_THREADS ? group_threads(view) : NULL;
	const struct line *selected = table->following ? table_line(table) : NULL;
	uint64_t key = selected ? selected->key : 0;
	struct builder builder = {
		.table = table,
		.figures = figures,
		.view = view,
		.filter = filter,
		.filtered = filtered,
		.held = held,
		.threads = threads,
	};

	if (table->kind == TABLE_TREE && (filter || search)) {
		searched = pattern_functions(search, view->profile);
		paths = flag_paths(view, filtered, searched);
		builder.paths = paths;
	}
	table_choose_fields(table, figures);
	g_array_set_size(table->lines, 0);
	if (table->kind == TABLE_FUNCTIONS)
		list_children(&builder, -1, table->lines);
	else
		list_tree(&builder);
	follow(table, key);
}
