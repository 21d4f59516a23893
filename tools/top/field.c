// SPDX-License-Identifier: MIT
#include "tools/top/field.h"
#include "tools/view/order.h"

#include <math.h>

#define BAR_WIDTH 8
#define CHANGE_WIDTH 7
#define OTHER_EVENT_PRIORITY 6

/* A p99 this many times the median is pointed out, unless a few cache misses would explain it. */
#define BAD_TAIL 10
#define SHORT_TAIL_S 1e-6

/* Changes smaller than this, in percent, are not coloured. */
#define SMALL_CHANGE 10

static void field_free(void *data)
{
	struct field *field = data;

	g_free(field->own_name);
	g_free(field->own_title);
	g_free(field);
}

static struct field *add(GPtrArray *fields, enum field_kind kind, const struct column *base,
			 struct column column)
{
	struct field *field = g_new0(struct field, 1);

	*field = (struct field){ .column = column, .kind = kind, .base = base };
	field->column.type = base->type;
	g_ptr_array_add(fields, field);
	return field;
}

/* Sums grow with the stretch of time, so only rates and per-call figures can be compared. */
static bool is_comparable(const struct column *column)
{
	static const char *const names[] = { "cpu%", "calls/s", "mean", "p50", "p99", NULL };

	return g_strv_contains(names, column->name);
}

static void add_change(GPtrArray *fields, struct view *then, const struct column *base)
{
	char *name = g_strconcat("change:", base->name, NULL);
	char *title = g_strconcat(text_is_unicode() ? "Δ" : "d:", base->title, NULL);
	struct field *field = add(fields, FIELD_CHANGE, base,
				  (struct column){ .name = name,
						   .title = title,
						   .help = "change since the mark",
						   .unit = UNIT_PERCENT,
						   .width = MAX(CHANGE_WIDTH, text_width(title)) });

	field->marked = column_find(then, base->name, NULL);
	field->own_name = name;
	field->own_title = title;
}

static void add_bar(GPtrArray *fields, const char *name, const struct column *base)
{
	add(fields, FIELD_BAR, base,
	    (struct column){ .name = name, .title = "", .help = "as a bar", .width = BAR_WIDTH });
}

static int widest_module(const struct profile *profile, int least, int most)
{
	for (uint32_t i = 0; i < profile->nr_modules; i++)
		least = MAX(least, text_width(profile->modules[i].name));
	return MIN(least, most);
}

GPtrArray *fields_all(const struct figures *figures)
{
	struct view *view = figures->frame->view;
	const GPtrArray *columns = columns_all(view);
	GPtrArray *fields = g_ptr_array_new_with_free_func(field_free);

	for (unsigned int i = 0; i < columns->len; i++) {
		const struct column *column = columns->pdata[i];
		struct field *field = add(fields, FIELD_COLUMN, column, *column);

		if (!strcmp(column->name, "module"))
			field->column.width =
				widest_module(view->profile, strlen(column->title), column->width);
		if (figures->mark && is_comparable(column))
			add_change(fields, figures->mark->view, column);
		if (!strcmp(column->name, "self%"))
			add_bar(fields, "self-bar", column);
		else if (!strcmp(column->name, "total%"))
			add_bar(fields, "total-bar", column);
	}
	if (figures->frame->sparklines)
		add(fields, FIELD_HISTORY, column_find(view, "self", NULL),
		    (struct column){ .name = "history",
				     .title = "last minute",
				     .help = "self time over the last minute, against its own peak",
				     .width = HISTORY_SLOTS });
	return fields;
}

struct field *field_find(const GPtrArray *fields, const char *name)
{
	for (unsigned int i = 0; *name && i < fields->len; i++) {
		struct field *field = fields->pdata[i];

		if (!g_ascii_strcasecmp(field->column.name, name) ||
		    !g_ascii_strcasecmp(field->column.title, name))
			return field;
	}
	return NULL;
}

static void pick(GPtrArray *picked, GPtrArray *all, struct field *field, int priority)
{
	if (!field || g_ptr_array_find(picked, field, NULL))
		return;
	for (unsigned int i = 0; i < all->len; i++) {
		struct field *other = all->pdata[i];

		if (other == field || (other->kind == FIELD_CHANGE && other->base == field->base &&
				       field->kind == FIELD_COLUMN)) {
			other->column.priority = priority;
			g_ptr_array_add(picked, other);
		}
	}
}

static bool is_other_standard(const struct column *column)
{
	return column->standard && (column->event != PROFILE_TICKS || column->formula ||
				    !strcmp(column->name, "imbalance"));
}

GPtrArray *fields_pick(GPtrArray *all, const char *layout)
{
	g_auto(GStrv) names = g_strsplit(layout, ",", -1);
	GPtrArray *picked = g_ptr_array_new();

	for (char **name = names; *name; name++) {
		char *priority = strrchr(*name, '=');

		if (priority)
			*priority++ = '\0';
		if (strcmp(*name, "*") != 0) {
			struct field *field = field_find(all, *name + (**name == '?'));

			if (field && (**name != '?' || field->column.standard))
				pick(picked, all, field, priority ? strtol(priority, NULL, 10) : 0);
			continue;
		}
		for (unsigned int i = 0; i < all->len; i++)
			if (is_other_standard(all->pdata[i]))
				pick(picked, all, all->pdata[i], OTHER_EVENT_PRIORITY);
	}
	return picked;
}

void fields_fit(GPtrArray *fields, int width, int name_width, const struct field *keep)
{
	columns_fit(fields, width, name_width, keep ? &keep->column : NULL);
}

bool field_is_name(const struct field *field)
{
	return !strcmp(field->column.name, "name");
}

/* In percent; infinite for what was not there at the mark. */
static double change(const struct figures *figures, const struct field *field,
		     const struct view_row *row)
{
	struct view *then = figures->mark->view;
	const struct column *column = field->marked;
	double now = column_value(figures->frame->view, field->base, row), before;
	uint32_t function;

	if (row->kind != ROW_FUNCTION || !column || isnan(now))
		return NAN;
	function = frame_find(figures->mark, figures->frame->keys[row->id]);
	if (function == PROFILE_NONE || !then->functions[function])
		return now > 0 ? INFINITY : NAN;
	before = column_value(then, column, then->functions[function]);
	return (now / before - 1) * 100;
}

void field_sort(const struct figures *figures, const struct field *field, bool reverse,
		GPtrArray *rows)
{
	struct view *view = figures->frame->view;
	g_autofree double *values = NULL;

	if (field->base->unit == UNIT_TEXT) {
		order_by_text(view, field->base, reverse, rows);
		return;
	}
	values = g_new(double, rows->len + 1);
	for (unsigned int i = 0; i < rows->len; i++)
		values[i] = field->kind == FIELD_CHANGE
				    ? change(figures, field, rows->pdata[i])
				    : column_value(view, field->base, rows->pdata[i]);
	order_by_values(view, values, reverse, rows);
}

void field_draw_title(const struct field *field, struct pen *pen, enum role role, const char *arrow)
{
	const struct column *column = &field->column;
	int width = field_is_name(field) ? pen->end - pen->x - 1 : column->width;

	pen_cell(pen, role, column->title, column->unit == UNIT_TEXT ? width : -width);
	if (arrow && column->unit == UNIT_TEXT) {
		struct pen after = pen_at(pen->y, pen->x - width + text_width(column->title));

		pen_text(&after, role, arrow);
		arrow = NULL;
	}
	pen_text(pen, role, arrow ? arrow : " ");
}

static void draw_change(struct pen *pen, const struct field *field, double percent)
{
	enum role role = percent > 0 ? ROLE_BAD : ROLE_GOOD;
	char text[UNIT_TEXT_SIZE];

	if (isnan(percent))
		g_strlcpy(text, "-", sizeof(text));
	else if (isinf(percent))
		g_strlcpy(text, "new", sizeof(text));
	else if (percent >= 900)
		g_snprintf(text, sizeof(text), "x%.0f", MIN(percent / 100 + 1, 999999));
	else
		g_snprintf(text, sizeof(text), "%+ld%%", lround(percent));
	pen_cell(pen, fabs(percent) >= SMALL_CHANGE ? role : ROLE_FAINT, text,
		 -field->column.width);
}

static void draw_history(struct pen *pen, const struct frame *frame, const struct view_row *row)
{
	for (int i = 0; i < HISTORY_SLOTS; i++) {
		int level = row->kind == ROW_FUNCTION ? frame->sparklines[row->id].level[i] : 0;

		pen_text(pen, ROLE_ACCENT, glyphs()->spark[level]);
	}
}

static bool has_bad_tail(struct view *view, const struct column *p99, const struct view_row *row)
{
	const struct column *p50 = column_find(view, "p50", NULL);
	double median = p50 ? column_value(view, p50, row) : NAN;

	return column_value(view, p99, row) >
	       fmax(BAD_TAIL * median, SHORT_TAIL_S * view->profile->tick_hz);
}

/* Times are coloured by their unit, so that the eye need not read it. */
static enum role number_role(struct view *view, const struct column *column,
			     const struct view_row *row, const char *text)
{
	if (!(column_value(view, column, row) > 0))
		return ROLE_FAINT;
	if (!strcmp(column->name, "p99") && has_bad_tail(view, column, row))
		return ROLE_BAD;
	if (g_str_has_suffix(text, "us"))
		return ROLE_ACCENT;
	if (g_str_has_suffix(text, "ms"))
		return ROLE_GOOD;
	if (g_str_has_suffix(text, "s") && !g_str_has_suffix(text, "ns"))
		return ROLE_WARNING;
	return ROLE_PLAIN;
}

static void draw_value(const struct figures *figures, const struct column *column, struct pen *pen,
		       const struct view_row *row)
{
	struct view *view = figures->frame->view;
	char buffer[UNIT_TEXT_SIZE];
	const char *text = column_text(view, column, row, figures->in_ticks, buffer);
	int marked;

	if (column->unit == UNIT_TEXT) {
		pen_cell(pen, ROLE_FAINT, text, column->width);
		return;
	}
	marked = strspn(text, "~?>");
	pen_fill(pen, ROLE_PLAIN, " ", pen->x + column->width - (int)strlen(text));
	pen_format(pen, ROLE_FAINT, "%.*s", marked, text);
	pen_text(pen, number_role(view, column, row, text), text + marked);
}

void field_draw(const struct figures *figures, const struct field *field, struct pen *pen,
		const struct view_row *row)
{
	switch (field->kind) {
	case FIELD_COLUMN:
		draw_value(figures, &field->column, pen, row);
		break;
	case FIELD_CHANGE:
		draw_change(pen, field, change(figures, field, row));
		break;
	case FIELD_BAR:
		pen_bar(pen, ROLE_GOOD, column_value(figures->frame->view, field->base, row) / 100,
			BAR_WIDTH);
		break;
	case FIELD_HISTORY:
		draw_history(pen, figures->frame, row);
		break;
	}
	pen_text(pen, ROLE_PLAIN, " ");
}
