// SPDX-License-Identifier: MIT
/* What the user chooses of a table: its columns, its order, its folds and the cursor. */
#include "tools/top/table.h"
#include "tools/top/pattern.h"

/* How long rows keep their order after the cursor moves. */
#define HOLD_US (5 * G_USEC_PER_SEC)

static const struct defaults {
	const char *layout, *sort;
} live_defaults[TABLE_KINDS] = {
	[TABLE_FUNCTIONS] = { "cpu%=1,total%=12,calls/s=3,self=7,total=5,p50=4,p99=2,max=6,"
			      "off-cpu=9,*,history=8,?module=11,name",
			      "cpu%" },
	[TABLE_TREE] = { "total%=1,total-bar=5,self%=3,total=6,calls/s=2,mean=4,off-cpu=7,*,name",
			 "total%" },
	[TABLE_BOTTOM_UP] = { "self%=1,self-bar=3,self=4,calls/s=2,*,?module=7,name", "self%" },
	[TABLE_THREADS] = { "cpu%=1,self-bar=5,self=3,calls/s=2,off-cpu=4,*,name", "cpu%" },
}, saved_defaults[TABLE_KINDS] = {
	[TABLE_FUNCTIONS] = { "self%=1,self-bar=12,total%=8,calls=3,self=7,total=5,p50=4,p99=2,"
			      "max=6,off-cpu=9,*,?module=11,name",
			      "self%" },
	[TABLE_TREE] = { "total%=1,total-bar=5,self%=3,total=6,calls=2,mean=4,off-cpu=7,*,name",
			 "total%" },
	[TABLE_BOTTOM_UP] = { "self%=1,self-bar=3,self=4,calls=2,*,?module=7,name", "self%" },
	[TABLE_THREADS] = { "self%=1,self-bar=5,cpu%=6,self=3,calls=2,off-cpu=4,*,name", "self%" },
};

void table_init(struct table *table, enum table_kind kind, bool live)
{
	const struct defaults *defaults = live ? &live_defaults[kind] : &saved_defaults[kind];

	*table = (struct table){
		.kind = kind,
		.layout = g_strdup(defaults->layout),
		.lines = g_array_new(false, false, sizeof(struct line)),
		.folds = g_hash_table_new(NULL, NULL),
	};
	table_sort(table, defaults->sort, false);
}

static void forget_fields(struct table *table)
{
	g_clear_pointer(&table->fields, g_ptr_array_unref);
	g_clear_pointer(&table->all_fields, g_ptr_array_unref);
}

void table_clear(struct table *table)
{
	forget_fields(table);
	g_hash_table_unref(table->folds);
	g_array_unref(table->lines);
	g_free(table->layout);
}

void table_choose_fields(struct table *table, const struct figures *figures)
{
	struct figures own = *figures;

	/* Only functions are looked up in the frame of the mark. */
	if (table->kind != TABLE_FUNCTIONS)
		own.mark = NULL;
	forget_fields(table);
	table->all_fields = fields_all(&own);
	if (table->kind == TABLE_THREADS)
		field_find(table->all_fields, "name")->column.title = "process, thread";
	table->fields = fields_pick(table->all_fields, table->layout);
	table->sorted_by = field_find(table->all_fields, table->sort);
	if (!table->sorted_by)
		table->sorted_by = table->fields->pdata[0];
	if (!g_ptr_array_find(table->fields, table->sorted_by, NULL))
		g_ptr_array_insert(table->fields, table->fields->len - 1, (void *)table->sorted_by);
}

/* The name always comes last, since it takes whatever room is left. */
static void set_layout(struct table *table, GString *layout)
{
	g_free(table->layout);
	table->layout = g_string_free(g_string_append(layout, "name"), false);
}

static void append_field(GString *layout, const struct field *field, int priority)
{
	if (!field_is_name(field))
		g_string_append_printf(layout, "%s=%d,", field->column.name, priority);
}

static GString *layout_without(const struct table *table, const struct field *unwanted)
{
	GString *layout = g_string_new(NULL);

	for (unsigned int i = 0; i < table->fields->len; i++) {
		const struct field *field = table->fields->pdata[i];

		if (field != unwanted)
			append_field(layout, field, field->column.priority);
	}
	return layout;
}

static const struct field *find_field(struct table *table, struct view *view, char *name,
				      GError **error)
{
	const struct field *field = field_find(table->all_fields, g_strstrip(name));
	const struct column *column = field ? &field->column : column_find(view, name, error);

	return column ? field_find(table->all_fields, column->name) : NULL;
}

static bool apply_columns(struct table *table, struct view *view, const char *list, GError **error)
{
	const char *start = list + strspn(list, " ");
	bool adding = *start == '+';
	g_auto(GStrv) names = g_strsplit_set(start + adding, ", ", -1);
	g_autoptr(GString) layout = adding ? layout_without(table, NULL) : g_string_new(NULL);

	for (int i = 0; names[i]; i++) {
		const struct field *field;

		if (!*g_strstrip(names[i]))
			continue;
		field = find_field(table, view, names[i], error);
		if (!field)
			return false;
		append_field(layout, field, adding ? 1 : i + 1);
		if (!adding && !i && field->column.unit != UNIT_TEXT)
			table_sort(table, field->column.name, false);
	}
	set_layout(table, g_steal_pointer(&layout));
	return true;
}

bool table_apply(struct table *table, const struct figures *figures,
		 const struct top_options *options, GError **error)
{
	g_autofree char *sort = g_strdup(options->sort);
	struct view *view = figures->frame->view;
	const struct field *field;

	table_choose_fields(table, figures);
	if (options->columns && !apply_columns(table, view, options->columns, error))
		return false;
	field = sort ? find_field(table, view, sort, error) : NULL;
	table_sort(table, field ? field->column.name : table->sort, options->reverse);
	return field || !sort;
}

void table_toggle_field(struct table *table, const struct field *field)
{
	GString *layout = layout_without(table, field);

	if (!g_ptr_array_find(table->fields, field, NULL))
		append_field(layout, field, 1);
	else if (field == table->sorted_by && !field_is_name(field))
		table_sort(table, "", false);
	set_layout(table, layout);
}

void table_sort(struct table *table, const char *name, bool reverse)
{
	if (name != table->sort)
		g_strlcpy(table->sort, name, sizeof(table->sort));
	table->reverse = reverse;
	table->hold_until_us = 0;
	table->following = false;
	table->cursor.line = 0;
}

const struct line *table_line(const struct table *table)
{
	return table->cursor.line < (int)table->lines->len ? table_at(table, table->cursor.line)
							   : NULL;
}

void table_fold(struct table *table, const struct line *line, bool open)
{
	g_hash_table_insert(table->folds, GSIZE_TO_POINTER(line->key), GINT_TO_POINTER(open));
}

void table_fold_all(struct table *table, bool open)
{
	g_hash_table_remove_all(table->folds);
	table->all_open = open;
	for (unsigned int i = 0; !open && i < table->lines->len; i++)
		if (table_at(table, i)->open && table_at(table, i)->parent < 0)
			table_fold(table, table_at(table, i), false);
}

void table_touch(struct table *table)
{
	const struct line *line = table_line(table);

	table->following = true;
	table->hold_until_us = g_get_monotonic_time() + HOLD_US;
	/* What a search has opened stays open once the cursor is in it. */
	while (line && line->parent >= 0) {
		line = table_at(table, line->parent);
		table_fold(table, line, true);
	}
}

bool table_search(struct table *table, struct view *view, char *const *pattern, int from, int step)
{
	int count = table->lines->len;

	for (int i = 0; pattern && i < count; i++) {
		int at = ((from + i * step) % count + count) % count;
		const struct view_row *row = table_at(table, at)->row;
		const struct profile_function *function = view_function(view, row);

		if (pattern_matches(pattern, function ? function->name : view_name(view, row))) {
			table->cursor.line = at;
			return true;
		}
	}
	return false;
}
