// SPDX-License-Identifier: MIT
/* The columns that a profile has: choosing, fitting, reading and sorting by them. */
#include "tools/profile/derived.h"
#include "tools/util/message.h"
#include "tools/view/figures.h"
#include "tools/view/internal.h"

#include <math.h>

#define EVENT_PRIORITY 10
#define MODULE_WIDTH 16
#define NAME_WIDTH 30
#define CALLS_WIDTH 10
#define NOISY_ERROR 0.25

static unsigned int needs_met(const struct view *view)
{
	const struct profile *profile = view->profile;

	return (profile->mode != PROFILE_SAMPLE || view->whole->calls ? NEEDS_CALLS : 0) |
	       (profile->sample_hz || view->whole->samples ? NEEDS_SAMPLES : 0) |
	       (profile->off_cpu_unknown ? 0 : NEEDS_OFF_CPU) |
	       (profile->known_causes ? NEEDS_CAUSES : 0) | (profile->nr_ranks ? NEEDS_RANKS : 0);
}

static const char *keep(struct view *view, char *text)
{
	g_ptr_array_add(view->cache->blocks, text);
	return text;
}

static bool spans_modules(const struct view *view)
{
	uint32_t module = PROFILE_NONE;

	for (uint32_t i = 0; i < view->profile->nr_functions; i++) {
		const struct profile_function *function = &view->profile->functions[i];

		if (!view->functions[i] || function->flags & FUNCTION_SYNTHETIC)
			continue;
		if (module != PROFILE_NONE && module != function->module)
			return true;
		module = function->module;
	}
	return false;
}

static bool is_standard(const struct view *view, const struct column_type *type, uint32_t event)
{
	const struct profile *profile = view->profile;

	if (event != PROFILE_TICKS)
		return !strcmp(type->name, "self");
	if (!strcmp(type->name, "module"))
		return spans_modules(view);
	if (!strcmp(type->name, "total%") || !strcmp(type->name, "samples"))
		return profile->mode == PROFILE_SAMPLE;
	if (!strcmp(type->name, "off-cpu"))
		return view_waits(view);
	return type->priority;
}

static struct column *add_column(struct view *view, const struct column_type *type, uint32_t event)
{
	struct column *column = view_alloc(view, sizeof(*column));
	const char *event_name = view->profile->events[event].name;

	*column = (struct column){
		.name = type->name,
		.title = type->title ?: type->name,
		.help = type->help,
		.unit = type->unit,
		.event = event,
		.width = type->unit == UNIT_CALLS ? CALLS_WIDTH : UNIT_WIDTH,
		.standard = is_standard(view, type, event),
		.priority = type->priority ?: EVENT_PRIORITY - 2,
		.type = type,
	};
	if (event != PROFILE_TICKS) {
		column->name = column->standard
				       ? event_name
				       : keep(view, g_strconcat(event_name, ".", type->name, NULL));
		column->title = keep(view, printable(column->name));
		column->unit = type->unit == UNIT_TICKS ? UNIT_COUNT : type->unit;
		column->priority = EVENT_PRIORITY;
	}
	if (type->text)
		column->width = type->text == view_name ? NAME_WIDTH : MODULE_WIDTH;
	column->width = MAX(column->width, (int)strlen(column->title));
	g_ptr_array_add(view->cache->columns, column);
	return column;
}

static void add_derived_columns(struct view *view)
{
	struct derived *found = view_alloc(view, DERIVED_MAX * sizeof(*found));
	const char *names[PROFILE_MAX_EVENTS];
	size_t count;

	for (uint32_t event = 0; event < view->profile->nr_events; event++)
		names[event] = view->profile->events[event].name;
	count = derived_find(names, view->profile->nr_events, found);
	for (size_t i = 0; i < count; i++) {
		struct column *column = view_alloc(view, sizeof(*column));

		*column = (struct column){
			.name = found[i].name,
			.title = found[i].title,
			.help = found[i].about,
			.unit = found[i].percent ? UNIT_PERCENT : UNIT_RATIO,
			.event = found[i].home,
			.width = MAX(UNIT_WIDTH, strlen(found[i].title)),
			.standard = true,
			.priority = EVENT_PRIORITY - 2,
			.type = &derived_type,
			.formula = &found[i],
		};
		g_ptr_array_add(view->cache->columns, column);
	}
}

const GPtrArray *columns_all(struct view *view)
{
	unsigned int met = needs_met(view);

	if (view->cache->columns)
		return view->cache->columns;
	view->cache->columns = g_ptr_array_new();
	for (uint32_t event = 0; event < view->profile->nr_events; event++)
		for (const struct column_type *type = figure_types; type->name; type++)
			if (!(type->needs & ~met) && (type->per_event || event == PROFILE_TICKS))
				add_column(view, type, event);
	add_derived_columns(view);
	for (const struct column_type *type = text_types; type->name; type++)
		add_column(view, type, PROFILE_TICKS);
	return view->cache->columns;
}

const struct column *column_of(struct view *view, const char *figure, uint32_t event)
{
	const GPtrArray *all = columns_all(view);

	for (uint32_t i = 0; i < all->len; i++) {
		const struct column *column = all->pdata[i];

		if (!strcmp(column->type->name, figure) &&
		    (column->event == event || !column->type->per_event))
			return column;
	}
	return NULL;
}

static bool answers_to(const struct view *view, const struct column *column, const char *name)
{
	const char *event = view->profile->events[column->event].name;
	size_t length = strlen(event);

	if (!g_ascii_strcasecmp(name, column->name) || !g_ascii_strcasecmp(name, column->title))
		return true;
	if (!column->type->per_event || g_ascii_strncasecmp(name, event, length))
		return false;
	return !g_ascii_strcasecmp(name[length] == '.' ? name + length + 1
				   : name[length]      ? ""
						       : "self",
				   column->type->name);
}

const struct column *column_find(struct view *view, const char *name, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(name));
	g_autoptr(GString) choices = g_string_new(NULL);
	const GPtrArray *all = columns_all(view);

	for (uint32_t i = 0; i < all->len; i++) {
		const struct column *column = all->pdata[i];

		if (answers_to(view, column, word))
			return column;
		if (column->event == PROFILE_TICKS || column->standard)
			g_string_append_printf(choices, "%s%s", i ? ", " : "", column->name);
	}
	fail(error, "this profile has no column '%s'; it has %s", word, choices->str);
	return NULL;
}

static void add_once(GPtrArray *columns, const struct column *column)
{
	if (!g_ptr_array_find(columns, column, NULL))
		g_ptr_array_add(columns, (void *)column);
}

GPtrArray *columns_choose(struct view *view, const char *names, GError **error)
{
	g_autofree char *list = g_strstrip(g_strdup(names ?: ""));
	g_auto(GStrv) words = g_strsplit_set(list + (*list == '+'), ", ", -1);
	g_autoptr(GPtrArray) columns = g_ptr_array_new();
	const struct column *name = column_of(view, "name", PROFILE_TICKS);
	const GPtrArray *all = columns_all(view);

	for (uint32_t i = 0; (!*list || *list == '+') && i < all->len; i++)
		if (((const struct column *)all->pdata[i])->standard && all->pdata[i] != name)
			add_once(columns, all->pdata[i]);
	for (char **word = words; *word; word++) {
		const struct column *column;

		if (!**word)
			continue;
		column = column_find(view, *word, error);
		if (!column)
			return NULL;
		add_once(columns, column);
	}
	add_once(columns, name);
	return g_steal_pointer(&columns);
}

void columns_fit(GPtrArray *columns, int width, int name_width, const struct column *keep)
{
	for (;;) {
		const struct column *least = NULL;
		int needed = -1;

		for (uint32_t i = 0; i < columns->len; i++) {
			const struct column *column = columns->pdata[i];
			bool is_name = column->type->text == view_name;

			needed += 1 + (is_name ? name_width : column->width);
			if (!is_name && column != keep &&
			    (!least || column->priority >= least->priority))
				least = column;
		}
		if (needed <= width || !least)
			return;
		g_ptr_array_remove(columns, (void *)least);
	}
}

double column_value(struct view *view, const struct column *column, const struct view_row *row)
{
	return column && column->type->value ? column->type->value(view, column, row) : NAN;
}

static enum mark judge(double value, double variance, bool estimated)
{
	if (variance > NOISY_ERROR * NOISY_ERROR * value * value)
		return MARK_NOISE;
	return estimated || variance > 0 ? MARK_ESTIMATE : MARK_NONE;
}

/* A percentile says little unless some of the timed calls lie beyond it. */
static enum mark judge_percentile(const struct column *column, const struct view_row *row)
{
	double fraction = column->type->fraction;

	if (row->timed_calls >= row->calls)
		return MARK_NONE;
	return fraction < 1 && row->timed_calls * (1 - fraction) < 1 ? MARK_NOISE : MARK_ESTIMATE;
}

enum mark column_mark(struct view *view, const struct column *column, const struct view_row *row)
{
	const struct view_cost *cost = &row->cost[column->event];
	enum basis basis = column->type->basis;
	bool estimated =
		view_estimated(view, row) || view->profile->events[column->event].coverage < 0.995;
	uint16_t missed = basis == BASIS_TOTAL ? row->total_missed : row->self_missed;
	bool lacking = (row->lacks | missed) & 1U << column->event || view_partial(view, row);

	/* Neither a mean nor a ratio grows with the part that was missed. */
	if (lacking && (column->formula || !strcmp(column->type->name, "mean")))
		return MARK_ESTIMATE;
	switch (basis) {
	case BASIS_CALLS:
		return view_partial(view, row) ? MARK_LOWER_BOUND : MARK_NONE;
	case BASIS_SELF:
		return lacking ? MARK_LOWER_BOUND
			       : judge(cost->self, cost->self_variance, estimated);
	case BASIS_TOTAL:
		if (lacking || (view->profile->capped && view_function(view, row)))
			return MARK_LOWER_BOUND;
		return judge(cost->total, cost->total_variance, estimated);
	case BASIS_PER_CALL:
		return estimated ? judge_percentile(column, row) : MARK_NONE;
	default:
		return MARK_NONE;
	}
}

const char *column_text(struct view *view, const struct column *column, const struct view_row *row,
			bool in_ticks, char buffer[UNIT_TEXT_SIZE])
{
	enum mark mark;
	double value;

	if (column->type->text)
		return column->type->text(view, row);
	value = column_value(view, column, row);
	mark = isnan(value) ? MARK_NONE : column_mark(view, column, row);
	buffer[0] = " ~?>"[mark];
	unit_format(buffer + (mark != MARK_NONE), column->unit, value,
		    in_ticks ? 0 : view->profile->tick_hz);
	return buffer;
}
