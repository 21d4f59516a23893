// SPDX-License-Identifier: MIT
/* Columns that line up and fit the terminal. */
#include "tools/report/table.h"
#include "tools/view/name.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define NAME_ROOM 24
#define SHORTEST_NAME 8
#define DEEPEST_INDENT 32 /* past this, or half the name's room, the depth is a number */

int report_width(FILE *out)
{
	struct winsize size;

	if (!isatty(fileno(out)))
		return 0;
	return !ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : 80;
}

struct table *table_new(const struct report *report, FILE *out)
{
	struct table *table = g_new0(struct table, 1);

	table->report = report;
	table->view = report->view;
	table->profile = report->view->profile;
	table->sink.file = out;
	table->columns = g_ptr_array_new_with_free_func(g_free);
	return table;
}

void table_free(struct table *table)
{
	sink_flush(&table->sink);
	g_ptr_array_unref(table->columns);
	g_free(table);
}

static int measure(struct table *table, const struct column *column, const GPtrArray *rows)
{
	char buffer[UNIT_TEXT_SIZE];
	int width = name_width(column->title);

	if (column->unit != UNIT_TEXT && column->unit != UNIT_CALLS)
		return column->width;
	if (!rows && column->unit == UNIT_CALLS)
		return MAX(width, 1 + (int)strlen(unit_format(
					      buffer, UNIT_CALLS,
					      MIN(table->view->whole->calls, 9999999999), 0)));
	if (!rows)
		return column->width;
	for (uint32_t i = 0; i < rows->len; i++)
		width = MAX(width, (int)strlen(column_text(table->view, column, rows->pdata[i],
							   false, buffer)));
	return column->unit == UNIT_TEXT && table->report->width ? MIN(width, column->width)
								 : width;
}

static void put_cell(struct table *table, const struct column *column, const char *text)
{
	g_autofree char *fitted = NULL;
	int width = column->width - (column->unit == UNIT_TEXT);

	if (column->unit == UNIT_TEXT) {
		fitted = name_cut(text, table->report->width ? width : 0);
		sink_char(&table->sink, ' ');
		sink_text(&table->sink, fitted);
		sink_repeat(&table->sink, ' ', width - name_width(fitted));
	} else {
		sink_repeat(&table->sink, ' ',
			    width - (text == column->title ? name_width(text) : (int)strlen(text)));
		sink_text(&table->sink, text);
	}
	sink_char(&table->sink, ' ');
}

static int name_room(struct table *table, const GPtrArray *rows)
{
	int most = MIN(NAME_ROOM, table->report->width / 2), room = SHORTEST_NAME;

	if (!rows || report_is_tree(table->report))
		return most;
	for (uint32_t i = 0; i < rows->len && room < most; i++)
		room = MAX(room, (int)strnlen(view_name(table->view, rows->pdata[i]), most));
	return room;
}

void table_titles(struct table *table, const GPtrArray *rows, const char *name_title)
{
	const struct column *name = column_of(table->view, "name", PROFILE_TICKS), *sort = NULL;
	const struct report *report = table->report;
	int room = report->width - 1;

	g_ptr_array_set_size(table->columns, 0);
	for (uint32_t i = 0; i < report->columns->len; i++) {
		const struct column *column = report->columns->pdata[i];
		struct column *sized;

		if (column == name)
			continue;
		sized = g_memdup2(column, sizeof(*column));
		sized->width = measure(table, column, report->kind == REPORT_TREE ? NULL : rows) +
			       (column->unit == UNIT_TEXT);
		g_ptr_array_add(table->columns, sized);
		if (column == report->sort)
			sort = sized;
	}
	if (report->width && !report->columns_chosen)
		columns_fit(table->columns, room - name_room(table, rows) - 1, 0, sort);

	for (uint32_t i = 0; i < table->columns->len; i++) {
		const struct column *column = table->columns->pdata[i];

		room -= column->width + 1;
		put_cell(table, column, column->title);
	}
	table->name_width = report->width ? MAX(room, SHORTEST_NAME) : 0;
	sink_printf(&table->sink, " %s\n", name_title);
}

/* Returns the cells that it took. */
static int put_indent(struct table *table, uint32_t depth)
{
	uint32_t deepest = table->name_width ? (uint32_t)table->name_width / 4 : DEEPEST_INDENT;
	char number[DECIMAL_SIZE];
	int digits;

	deepest = MIN(deepest, DEEPEST_INDENT);
	if (depth <= deepest) {
		sink_repeat(&table->sink, ' ', 2 * depth);
		return 2 * depth;
	}
	digits = decimal(number, depth) - number;
	sink_repeat(&table->sink, ' ', 2 * (int)deepest - digits - 1);
	sink_char(&table->sink, '[');
	sink_bytes(&table->sink, number, digits);
	sink_text(&table->sink, "] ");
	return MAX(2 * (int)deepest + 2, digits + 3);
}

void table_row(struct table *table, const struct view_row *row, uint32_t indent, const char *prefix)
{
	const char *suffix = row->folded && row->kind != ROW_BOTTOM_UP ? " (recursion)" : "";
	int room = table->name_width - strlen(prefix) - strlen(suffix);
	g_autofree char *name = NULL;
	char buffer[UNIT_TEXT_SIZE];

	for (uint32_t i = 0; i < table->columns->len; i++) {
		const struct column *column = table->columns->pdata[i];
		const char *text =
			column_text(table->view, column, row, table->report->in_ticks, buffer);

		if (column->unit != UNIT_TEXT)
			table->marks |= (*text == '~') << MARK_ESTIMATE |
					(*text == '?') << MARK_NOISE |
					(*text == '>') << MARK_LOWER_BOUND;
		put_cell(table, column, text);
	}
	sink_char(&table->sink, ' ');
	room -= put_indent(table, indent);
	if (table->name_width && room < SHORTEST_NAME) {
		room += strlen(suffix);
		suffix = "";
	}
	name = (view_function(table->view, row) ? name_fit : name_cut)(
		view_name(table->view, row), table->name_width ? MAX(room, 1) : 0);
	sink_text(&table->sink, prefix);
	sink_text(&table->sink, name);
	sink_text(&table->sink, suffix);
	sink_char(&table->sink, '\n');
}

void table_edges(struct table *table, GPtrArray *edges, const char *prefix)
{
	column_sort(table->view, table->report->sort, table->report->reverse, edges);
	for (uint32_t i = 0; i < edges->len; i++)
		table_row(table, edges->pdata[i], 1, prefix);
	g_ptr_array_unref(edges);
}

void table_say(struct table *table, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	g_auto(GStrv) words = NULL;
	va_list args;
	int used = 0;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = name_cut(text, 0);
	words = g_strsplit(safe, " ", -1);

	for (char **word = words; *word; word++) {
		int width = name_width(*word);

		if (word != words) {
			bool wraps =
				table->report->width && used + 1 + width > table->report->width;

			sink_text(&table->sink, wraps ? "\n  " : " ");
			used = wraps ? 2 : used + 1;
		}
		sink_text(&table->sink, *word);
		used += width;
	}
	sink_char(&table->sink, '\n');
}

const char *table_ticks(const struct table *table, double ticks, char buffer[UNIT_TEXT_SIZE])
{
	uint64_t tick_hz = table->report->in_ticks ? 0 : table->profile->tick_hz;

	unit_format(buffer, UNIT_TICKS, ticks, tick_hz);
	if (!tick_hz)
		g_strlcat(buffer, " ticks", UNIT_TEXT_SIZE);
	return buffer;
}
