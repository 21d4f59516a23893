// SPDX-License-Identifier: MIT
/* Draws a table, and takes its keys. */
#include "tools/top/top.h"

#define INDENT 2

/* A deep tree shifts left, so that this much of each name stays in view. */
#define NAME_ROOM 20

static void build(struct top *top)
{
	table_build(top_table(top), &top->figures, top->filter, top->search);
}

/* Whether the room that is left over allows another space between @fields. */
static int extra_gap(const GPtrArray *fields, int name_width)
{
	int needed = name_width;

	for (unsigned int i = 0; i + 1 < fields->len; i++)
		needed += ((const struct field *)fields->pdata[i])->column.width + 2;
	return needed <= COLS;
}

static void draw_titles(const struct table *table, const GPtrArray *fields, int gap, int y)
{
	struct pen pen = pen_at(y, 0);

	for (unsigned int i = 0; i < fields->len; i++) {
		const struct field *field = fields->pdata[i];
		bool rising = table->reverse != (field->base->unit == UNIT_TEXT);
		unsigned int index;
		int x = pen.x;

		pen_fill(&pen, ROLE_HEADING, " ", pen.x + (i ? gap : 0));
		if (field == table->sorted_by)
			field_draw_title(field, &pen, ROLE_SORTED,
					 rising ? glyphs()->up : glyphs()->down);
		else
			field_draw_title(field, &pen, ROLE_HEADING, NULL);
		if (g_ptr_array_find(table->fields, field, &index))
			pen_hotspot(&pen, x, KEY_PICK_FIELD, index);
	}
}

/* The lines that join a row to those above it, leaving out the first @shift levels. */
static void draw_guides(const struct table *table, const struct line *line, struct pen *pen,
			int shift)
{
	int levels = MIN(line->depth - shift, (pen->end - pen->x - NAME_ROOM / 2) / INDENT);
	const struct line *above = line;
	int start = pen->x;

	if (levels <= 0)
		return;
	pen_fill(pen, ROLE_PLAIN, " ", start + levels * INDENT);
	for (int level = levels - 1; level >= 0; level--, above = table_at(table, above->parent)) {
		struct pen guide = *pen;

		guide.x = start + level * INDENT;
		if (above == line) {
			pen_text(&guide, ROLE_FAINT,
				 line->last ? glyphs()->last_branch : glyphs()->branch);
			pen_text(&guide, ROLE_FAINT, glyphs()->rule);
		} else if (!above->last) {
			pen_text(&guide, ROLE_FAINT, glyphs()->trunk);
		}
	}
}

static void draw_fold(struct view *view, const struct line *line, struct pen *pen, int index)
{
	bool has_children = line_has_children(view, line);
	int x = pen->x;

	if (line->row->folded)
		pen_text(pen, ROLE_WARNING, glyphs()->recursion);
	else if (has_children)
		pen_text(pen, ROLE_ACCENT, line->open ? glyphs()->open : glyphs()->closed);
	else
		pen_text(pen, ROLE_FAINT, line->depth ? glyphs()->rule : " ");
	pen_text(pen, ROLE_PLAIN, " ");
	if (has_children)
		pen_hotspot(pen, x, KEY_PICK_FOLD, index);
}

static void draw_name(struct top *top, const struct view_row *row, struct pen *pen)
{
	struct view *view = top->figures.frame->view;
	const struct profile_function *function = view_function(view, row);
	char *const *match = top->search ?: top->filter;
	uint32_t flags = function ? function->flags : 0;
	enum role role = ROLE_PLAIN;
	const char *tag = flags & FUNCTION_SKIPPED   ? " no probe"
			  : flags & FUNCTION_PARTIAL ? " partial"
			  : flags & FUNCTION_INLINED ? " inlined"
						     : "";

	if (row->kind == ROW_PROCESS) {
		const struct profile_process *process = &view->profile->processes[row->id];

		if (process->pid)
			pen_format(pen, ROLE_STRONG, "%d ", process->pid);
		pen_command(pen, ROLE_STRONG, process->command);
		return;
	}
	if (flags & FUNCTION_SYNTHETIC || row->folded || (!row->calls && !row->cost->total))
		role = ROLE_FAINT;
	else if (flags & FUNCTION_KERNEL)
		role = ROLE_GOOD;
	pen_name(pen, role, view_name(view, row), match ? *match : NULL);
	if (pen->x + (int)strlen(tag) <= pen->end)
		pen_text(pen, ROLE_FAINT, tag);
}

static int tree_shift(const struct table *table, int width)
{
	const struct cursor *cursor = &table->cursor;
	int end = MIN(cursor->first + cursor->height, cursor->count);
	int room = MAX(width - NAME_ROOM, 2 * INDENT) / INDENT, deepest = 0;

	for (int i = cursor->first; i < end; i++)
		deepest = MAX(deepest, table_at(table, i)->depth);
	return CLAMP(deepest - room, 0, MAX(table_at(table, cursor->line)->depth - 1, 0));
}

static void draw_line(struct top *top, const GPtrArray *fields, int gap, int index, int y)
{
	const struct table *table = top_table(top);
	const struct line *line = table_at(table, index);
	struct pen pen = pen_at(y, COLS);

	pen_hotspot(&pen, 0, KEY_PICK_LINE, index);
	pen.x = 0;
	if (index == table->cursor.line)
		pen.force = ROLE_SELECTED;
	for (unsigned int i = 0; i + 1 < fields->len; i++) {
		field_draw(&top->figures, fields->pdata[i], &pen, line->row);
		pen_fill(&pen, ROLE_PLAIN, " ", pen.x + gap);
	}
	if (table->kind != TABLE_FUNCTIONS) {
		draw_guides(table, line, &pen, tree_shift(table, pen.end - pen.x));
		draw_fold(top->figures.frame->view, line, &pen, index);
	}
	draw_name(top, line->row, &pen);
	pen_fill(&pen, ROLE_PLAIN, " ", COLS);
}

static void draw_nothing(const struct top *top, int y)
{
	struct pen pen = pen_at(y, 1);

	if (top->filter)
		pen_text(&pen, ROLE_FAINT, "Nothing matches. Esc clears the filter.");
	else if (top->figures.frame->ended)
		pen_text(&pen, ROLE_FAINT, "Nothing was recorded.");
	else
		pen_text(&pen, ROLE_FAINT, "Nothing has run yet.");
}

static void draw(struct top *top, struct area area)
{
	struct table *table = top_table(top);
	g_autoptr(GPtrArray) fields = g_ptr_array_copy(table->fields, NULL, NULL);
	struct cursor *cursor = &table->cursor;
	int name_width = table->kind == TABLE_FUNCTIONS ? CLAMP(COLS / 5 + 4, 18, 48)
							: CLAMP(COLS / 2, 20, 80);
	int gap;

	fields_fit(fields, COLS, name_width, table->sorted_by);
	gap = extra_gap(fields, name_width);
	draw_titles(table, fields, gap, area.y);
	cursor_fit(cursor, table->lines->len, area.height - 1);
	for (int i = 0; i < area.height - 1 && cursor->first + i < cursor->count; i++)
		draw_line(top, fields, gap, cursor->first + i, area.y + 1 + i);
	if (!cursor->count && area.height > 2)
		draw_nothing(top, area.y + 2);
}

static void sort_by(struct top *top, const char *name, bool reverse)
{
	struct table *table = top_table(top);

	if (!field_find(table->all_fields, name))
		return;
	table_sort(table, name, reverse);
	top->outdated = true;
	top_wish(top);
}

static void sort_by_neighbour(struct top *top, int step)
{
	const struct table *table = top_table(top);
	const struct field *field;
	unsigned int index = 0;

	g_ptr_array_find(table->fields, table->sorted_by, &index);
	do {
		index = (index + table->fields->len + step) % table->fields->len;
		field = table->fields->pdata[index];
	} while (field->kind == FIELD_BAR || field->kind == FIELD_HISTORY);
	sort_by(top, field->column.name, false);
}

/* Sorts by whichever of two like columns is on show. */
static void sort_by_either(struct top *top, const char *name, const char *other)
{
	sort_by(top, field_find(top_table(top)->fields, name) ? name : other, false);
}

static bool sort_key(struct top *top, int key, int argument)
{
	const struct table *table = top_table(top);
	const struct field *field;

	switch (key) {
	case '<':
	case KEY_LEFT:
		sort_by_neighbour(top, -1);
		break;
	case '>':
	case KEY_RIGHT:
		sort_by_neighbour(top, 1);
		break;
	case 'I':
		sort_by(top, table->sorted_by->column.name, !table->reverse);
		break;
	case 'P':
		sort_by_either(top, "cpu%", "self%");
		break;
	case 'T':
		sort_by_either(top, "total", "total%");
		break;
	case 'C':
		sort_by_either(top, "calls/s", "calls");
		break;
	case 'L':
		sort_by(top, "p99", false);
		break;
	case 'M':
		sort_by(top, "max", false);
		break;
	case KEY_PICK_FIELD:
		field = table->fields->pdata[MIN((unsigned int)argument, table->fields->len - 1)];
		sort_by(top, field->column.name, field == table->sorted_by && !table->reverse);
		break;
	default:
		return false;
	}
	return true;
}

static bool fold_key(struct table *table, const struct line *line, int key)
{
	switch (key) {
	case KEY_LEFT:
	case '-':
		if (line->open)
			table_fold(table, line, false);
		else if (line->parent >= 0)
			table->cursor.line = line->parent;
		break;
	case KEY_RIGHT:
	case '+':
	case '=':
		if (line->open && table->cursor.line + 1 < table->cursor.count)
			table->cursor.line++;
		else
			table_fold(table, line, true);
		break;
	case ' ':
	case KEY_PICK_FOLD:
		table_fold(table, line, !line->open);
		break;
	case '*':
		table_fold_all(table, !table->all_open);
		while (!table->all_open && table_line(table)->parent >= 0)
			table->cursor.line = table_line(table)->parent;
		break;
	default:
		return false;
	}
	return true;
}

static void open_row(struct top *top, const struct view_row *row)
{
	if (view_function(top->figures.frame->view, row)) {
		detail_open(top, row);
		return;
	}
	top_show_only(top, row);
	top->tab = TAB_FUNCTIONS;
	top->outdated = true;
}

static bool handle_key(struct top *top, int key, int argument)
{
	struct table *table = top_table(top);
	const struct line *line;

	if (key == KEY_PICK_LINE && argument == table->cursor.line && table->following)
		key = '\n';
	else if (key == KEY_PICK_LINE || key == KEY_PICK_FOLD)
		table->cursor.line = argument;

	line = table_line(table);
	if (!line)
		return sort_key(top, key, argument);
	if (key == '\n' || key == 'o')
		open_row(top, line->row);
	else if (table->kind != TABLE_FUNCTIONS && fold_key(table, line, key))
		top->outdated = true;
	else if (key != KEY_PICK_LINE && !cursor_key(&table->cursor, key))
		return sort_key(top, key, argument);
	table_touch(table);
	return true;
}

static const struct view_row *selected(struct top *top)
{
	const struct line *line = table_line(top_table(top));

	return line ? line->row : NULL;
}

static bool search(struct top *top, int step)
{
	struct table *table = top_table(top);

	if (!table_search(table, top->figures.frame->view, top->search,
			  step ? table->cursor.line + step : 0, step ? step : 1))
		return false;
	table_touch(table);
	return true;
}

const struct screen table_screen = {
	.build = build,
	.draw = draw,
	.key = handle_key,
	.selected = selected,
	.search = search,
};
