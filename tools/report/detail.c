// SPDX-License-Identifier: MIT
/* Everything about one function. */
#include "tools/report/table.h"
#include "tools/view/advice.h"
#include "tools/view/name.h"

#include <math.h>

#define MOST_BARS 16
#define BAR_WIDTH 40
#define BAR_LABELS 28
#define PATH_DEPTH 5
#define PATH_NAME_WIDTH 40

static void say_identity(struct table *table, const struct view_row *row)
{
	const struct profile_function *function = view_function(table->view, row);
	const char *module = table->profile->modules[function->module].name;
	const char *source = view_source(table->view, row);

	table_say(table, "%s%s%s%s%s", view_name(table->view, row), *module ? " in " : "", module,
		  *source ? ", " : "", source);
	if (*function->skip_reason)
		table_say(table, "It has no probe: %s.", function->skip_reason);
	if (advice_inline(table->view, row))
		table_say(table, "It is short and hot enough to inline.");
}

static void say_figures(struct table *table, const struct view_row *row, const char *title,
			const char *figures)
{
	g_auto(GStrv) names = g_strsplit(figures, " ", -1);
	g_autoptr(GString) text = g_string_new(NULL);
	char buffer[UNIT_TEXT_SIZE];

	for (char **name = names; *name; name++) {
		const struct column *column = column_of(table->view, *name, table->report->event);

		if (!isnan(column_value(table->view, column, row)))
			g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", *name,
					       column_text(table->view, column, row,
							   table->report->in_ticks, buffer));
	}
	if (text->len)
		table_say(table, "%s: %s", title, text->str);
}

static void print_bar(struct table *table, uint64_t from, uint64_t weight, uint64_t tallest,
		      uint64_t all)
{
	const struct report *report = table->report;
	bool as_time = report->event == PROFILE_TICKS && !report->in_ticks;
	int room = report->width ? CLAMP(report->width - BAR_LABELS, 1, BAR_WIDTH) : BAR_WIDTH;
	char label[UNIT_TEXT_SIZE], count[UNIT_TEXT_SIZE], share[UNIT_TEXT_SIZE];

	sink_printf(&table->sink, "%9s %8s %7s%s",
		    unit_format(label, UNIT_TICKS, from, as_time ? table->profile->tick_hz : 0),
		    unit_format(count, UNIT_COUNT, weight, 0),
		    unit_format(share, UNIT_PERCENT, 100.0 * weight / all, 0), weight ? "  " : "");
	sink_repeat(&table->sink, '#', ceil((double)room * weight / tallest));
	sink_char(&table->sink, '\n');
}

/* The bars grow by a fixed ratio, but none is narrower than a step of the clock, or it would be
 * empty. */
static uint64_t next_edge(uint64_t from, double ratio, uint32_t step)
{
	uint32_t bucket = bucket_of(MIN(MAX(from * ratio, (double)from + step), 0x1p62));

	return bucket_low(bucket + 1);
}

static void print_histogram(struct table *table, const struct histogram *histogram)
{
	uint32_t step =
		table->report->event == PROFILE_TICKS ? MAX(table->profile->tick_step, 1) : 1;
	double ratio =
		pow((histogram->max + 1.0) / MAX(histogram->min, step), 1.0 / (MOST_BARS - 1));
	uint64_t edges[MOST_BARS + 1] = { histogram->min }, bars[MOST_BARS] = {}, tallest = 1;
	uint32_t bar = 0;

	for (uint32_t i = 0; i < MOST_BARS; i++)
		edges[i + 1] = next_edge(edges[i], ratio, step - 1);
	for (uint32_t i = 0; i < histogram->nr_bins; i++) {
		while (bar < MOST_BARS - 1 &&
		       bucket_low(histogram->bins[i].bucket) >= edges[bar + 1])
			bar++;
		bars[bar] += histogram->bins[i].weight;
		tallest = MAX(tallest, bars[bar]);
	}
	sink_printf(&table->sink, "\n%9s %8s %7s\n", "from", "calls", "share");
	for (uint32_t i = 0; i <= bar; i++)
		print_bar(table, edges[i], bars[i], tallest, histogram->weight);
}

static void print_threads(struct table *table, uint32_t function)
{
	g_autoptr(GPtrArray) threads = view_function_threads(table->view, function);

	if (threads->len < 2)
		return;
	column_sort(table->view, table->report->sort, table->report->reverse, threads);
	for (uint32_t i = 0; i < threads->len; i++)
		table_row(table, threads->pdata[i], 1, "in ");
}

/* The callers nearest to the call say the most. */
static char *short_path(const struct profile *profile, uint32_t path)
{
	GString *text = g_string_new(NULL);

	for (int depth = 0; path != PROFILE_NONE && depth < PATH_DEPTH; depth++) {
		g_autofree char *name = name_fit(
			profile->functions[profile->paths[path].function].name, PATH_NAME_WIDTH);

		g_string_prepend(text, depth ? " > " : "");
		g_string_prepend(text, name);
		path = profile->paths[path].parent;
	}
	return g_string_free(g_string_prepend(text, path == PROFILE_NONE ? "" : "... > "), false);
}

static void say_slow_call(struct table *table, const struct profile_slow_call *call)
{
	g_autofree char *path = short_path(table->profile, call->path);
	g_autoptr(GString) text = g_string_new(NULL);
	char buffer[UNIT_TEXT_SIZE];

	g_string_printf(text, "  %s", table_ticks(table, call->ticks, buffer));
	g_string_append_printf(text, " at %s", unit_format(buffer, UNIT_NS, call->when_ns, 0));
	if (call->off_cpu_ns)
		g_string_append_printf(text, ", %s off the CPU",
				       unit_format(buffer, UNIT_NS, call->off_cpu_ns, 0));
	for (int cause = 0; cause < PROFILE_CAUSES; cause++)
		if (call->causes & 1U << cause)
			g_string_append_printf(text, ", %s", profile_cause_names[cause]);
	table_say(table, "%s: %s", text->str, path);
}

void report_detail(struct table *table, struct view_row *row)
{
	struct view *view = table->view;
	const struct histogram *histogram = view_histogram(view, row->id, table->report->event);
	g_autoptr(GPtrArray) slowest = view_slow_calls(view, row->id);
	g_autofree char *tail = advice_tail(view, row->id, table->report->in_ticks);

	say_identity(table, row);
	say_figures(table, row, "In all",
		    view_estimated(view, row) ? "calls timed samples self error total off-cpu"
					      : "calls self total off-cpu");
	say_figures(table, row, "Per call", "min p50 p90 p99 p99.9 max mean");
	say_figures(table, row, "Ranks", "rank-min rank-mean rank-max imbalance");
	if (tail && histogram->weight > 1)
		table_say(table, "Tail: %s.", tail);
	if (histogram->nr_bins > 1)
		print_histogram(table, histogram);

	sink_char(&table->sink, '\n');
	table_titles(table, NULL, "function");
	table_row(table, row, 0, "");
	table_edges(table, view_callers(view, row->id), "from ");
	table_edges(table, view_callees(view, row->id), "to ");
	print_threads(table, row->id);

	if (slowest->len)
		sink_text(&table->sink, "\nSlowest calls:\n");
	for (uint32_t i = 0; i < slowest->len; i++)
		say_slow_call(table, slowest->pdata[i]);
}
