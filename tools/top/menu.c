// SPDX-License-Identifier: MIT
/* The lists for choosing a table's order and its columns. */
#include "tools/top/top.h"

#define TITLE_WIDTH 18

/* Bars and sparklines have no order of their own, and the name is always shown. */
static GPtrArray *choices(struct top *top)
{
	const GPtrArray *all = top_table(top)->all_fields;
	GPtrArray *fields = g_ptr_array_new();

	for (unsigned int i = 0; i < all->len; i++) {
		struct field *field = all->pdata[i];

		if (top->overlay == &sort_screen
			    ? field->kind == FIELD_COLUMN || field->kind == FIELD_CHANGE
			    : !field_is_name(field) && field->kind != FIELD_CHANGE)
			g_ptr_array_add(fields, field);
	}
	if (top->page.line < 0) {
		unsigned int index = 0;

		g_ptr_array_find(fields, top_table(top)->sorted_by, &index);
		top->page.line = index;
	}
	cursor_fit(&top->page, fields->len, top->page.height ?: LINES);
	return fields;
}

static void draw(struct top *top, struct area area)
{
	const struct table *table = top_table(top);
	g_autoptr(GPtrArray) fields = choices(top);
	bool sorting = top->overlay == &sort_screen;
	struct cursor *cursor = &top->page;
	struct pen pen = pen_at(area.y, 0);

	pen_cell(&pen, ROLE_HEADING, sorting ? " Sort by" : " Columns, as far as they fit", COLS);
	cursor_fit(cursor, fields->len, area.height - 1);
	for (int i = cursor->first; i < MIN(cursor->first + area.height - 1, cursor->count); i++) {
		const struct field *field = fields->pdata[i];
		bool on = sorting ? field == table->sorted_by
				  : g_ptr_array_find(table->fields, field, NULL);

		pen = pen_at(pen.y + 1, 0);
		pen.force = i == cursor->line ? ROLE_SELECTED : ROLE_PLAIN;
		pen_format(&pen, on ? ROLE_GOOD : ROLE_FAINT, sorting ? " (%c) " : " [%c] ",
			   !on	     ? ' '
			   : sorting ? '*'
				     : 'x');
		pen_format(&pen, on ? ROLE_STRONG : ROLE_PLAIN, "%-*s ", MIN(TITLE_WIDTH, COLS / 4),
			   field->column.name);
		pen_cell(&pen, ROLE_FAINT, field->column.help, COLS - pen.x);
		pen_hotspot(&pen, 0, KEY_PICK_LINE, i);
	}
}

static bool handle_key(struct top *top, int key, int argument)
{
	g_autoptr(GPtrArray) fields = choices(top);
	struct table *table = top_table(top);
	const struct field *field;

	if (key == 'q') {
		top->overlay = NULL;
		return true;
	}
	if (key == KEY_PICK_LINE)
		top->page.line = MIN(argument, top->page.count - 1);
	else if (key != '\n' && key != ' ')
		return cursor_key(&top->page, key);

	field = fields->pdata[top->page.line];
	if (top->overlay == &sort_screen) {
		table_sort(table, field->column.name, false);
		top->overlay = NULL;
	} else {
		table_toggle_field(table, field);
	}
	top->outdated = true;
	top_wish(top);
	return true;
}

const struct screen sort_screen = { .draw = draw, .key = handle_key };
const struct screen columns_screen = { .draw = draw, .key = handle_key };
