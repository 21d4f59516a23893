// SPDX-License-Identifier: MIT
/* The text report: a heading, a table, and what there is to say about it. */
#include "tools/report/table.h"
#include "tools/view/advice.h"
#include "tools/view/name.h"

#include <math.h>

#define SUMMARY_ROWS 10
#define LONGEST_COMMAND 200
#define MOST_NAMED 4
#define MOST_TAILS 2
#define NAME_IN_PROSE 40
/* A tail is worth a sentence if its calls are this far from the median, and mostly disturbed. */
#define LONG_TAIL 2
#define MOSTLY 0.5

static void add_count(GString *text, const char *before, uint64_t count, const char *one,
		      const char *many)
{
	char number[UNIT_TEXT_SIZE];

	g_string_append_printf(text, "%s%s %s", before, unit_format(number, UNIT_COUNT, count, 0),
			       count == 1 ? one : many);
}

static void say_amounts(struct table *table)
{
	const struct profile *profile = table->profile;
	const struct view_row *whole = table->view->whole;
	g_autoptr(GPtrArray) threads = view_threads(table->view);
	g_autoptr(GPtrArray) processes = view_processes(table->view);
	g_autoptr(GString) text = g_string_new(NULL);
	char buffer[UNIT_TEXT_SIZE];
	uint64_t nr_threads = 0;

	for (uint32_t i = 0; i < threads->len; i++) {
		const struct profile_thread *thread =
			&profile->threads[((struct view_row *)threads->pdata[i])->id];

		nr_threads += MAX(thread->folded + !!thread->tid, 1);
	}
	g_string_printf(text, "%s on CPU",
			table_ticks(table, whole->cost[PROFILE_TICKS].total, buffer));
	add_count(text, " in ", nr_threads, "thread", "threads");
	if (profile->nr_ranks && profile->whole.total.max_rank < 0)
		add_count(text, " of ", profile->nr_ranks, "profile", "profiles");
	else if (profile->nr_ranks)
		add_count(text, " of ", profile->nr_ranks, "rank", "ranks");
	else if (processes->len > 1)
		add_count(text, " of ", processes->len, "process", "processes");
	if (view_calls_known(table->view, whole))
		add_count(text, ", ", whole->calls, "call", "calls");
	if (whole->samples || profile->mode == PROFILE_SAMPLE)
		add_count(text, ", ", whole->samples, "sample", "samples");
	if (!profile->nr_paths && profile->mode != PROFILE_SAMPLE)
		g_string_assign(text, "No probe ran, so no time was measured");
	table_say(table, "%s; mode %s, source %s", text->str, profile_mode_names[profile->mode],
		  *profile->source ? profile->source : "unknown");
}

static void say_ranks(struct table *table)
{
	const struct profile_spread *spread = view_spread(table->view, table->view->whole);
	char min[UNIT_TEXT_SIZE], mean_text[UNIT_TEXT_SIZE], max[UNIT_TEXT_SIZE],
		imbalance[UNIT_TEXT_SIZE];
	g_autofree char *who = NULL;
	double mean;

	if (!spread)
		return;
	mean = (double)table->view->whole->cost[PROFILE_TICKS].total / table->profile->nr_ranks;
	if (spread->total.max_rank >= 0)
		who = g_strdup_printf(" (rank %d)", spread->total.max_rank);
	table_say(table, "Per %s: min %s, mean %s, max %s%s, imbalance %s",
		  who ? "rank" : "profile", table_ticks(table, spread->total.min, min),
		  table_ticks(table, mean, mean_text), table_ticks(table, spread->total.max, max),
		  who ?: "",
		  unit_format(imbalance, UNIT_PERCENT, 100 * (spread->total.max / mean - 1), 0));
}

static void say_heading(struct table *table)
{
	const struct profile *profile = table->profile;
	g_autofree char *end = advice_end(profile);
	g_autofree char *command = name_cut(
		*profile->command ? profile->command : "Profile",
		table->report->width ? MAX(table->report->width - 40, 20) : LONGEST_COMMAND);
	g_autofree char *rank =
		profile->rank < 0 ? NULL : g_strdup_printf(" (rank %d)", profile->rank);
	char duration[UNIT_TEXT_SIZE];

	table_say(table, "%s%s: %s after %s", command, rank ?: "", end,
		  unit_format(duration, UNIT_NS, profile->duration_ns, 0));
	say_amounts(table);
	say_ranks(table);
	if (table->view->undisturbed)
		table_say(table, "Disturbed calls are left out of the figures per call.");
	sink_char(&table->sink, '\n');
}

static void say_marks(struct table *table)
{
	static const char *const meanings[] = {
		[MARK_ESTIMATE] = "~ estimated",
		[MARK_NOISE] = "? mostly noise",
		[MARK_LOWER_BOUND] = "> at least",
	};
	g_autoptr(GString) text = g_string_new(NULL);

	for (int mark = MARK_ESTIMATE; mark <= MARK_LOWER_BOUND; mark++)
		if (table->marks & 1U << mark)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "", meanings[mark]);
	if (text->len)
		table_say(table, "Marks: %s.", text->str);
}

static void say_cost(struct table *table)
{
	const struct profile *profile = table->profile;
	char all[UNIT_TEXT_SIZE], each[UNIT_TEXT_SIZE], share[UNIT_TEXT_SIZE];
	double percent = advice_overhead(profile);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!profile->overhead_ticks) {
		if (profile->nr_paths)
			table_say(table, "What profiling cost was not measured.");
		return;
	}
	if (!isnan(percent))
		g_string_printf(text, " (+%s)", unit_format(share, UNIT_PERCENT, percent, 0));
	if (profile->probe_ticks > 0)
		g_string_append_printf(text, ", %s a call",
				       table_ticks(table, profile->probe_ticks, each));
	table_say(table, "Profiling cost about %s%s; not in the figures.",
		  table_ticks(table, profile->overhead_ticks, all), text->str);
}

static void say_inline(struct table *table)
{
	g_autoptr(GPtrArray) rows = view_functions(table->view);
	g_autoptr(GString) names = g_string_new(NULL);

	for (uint32_t i = rows->len; i--;)
		if (!advice_inline(table->view, rows->pdata[i]))
			g_ptr_array_remove_index_fast(rows, i);
	if (!rows->len)
		return;
	column_sort(table->view, column_of(table->view, "calls", PROFILE_TICKS), false, rows);
	for (uint32_t i = 0; i < MIN(rows->len, MOST_NAMED); i++) {
		g_autofree char *name =
			name_fit(view_name(table->view, rows->pdata[i]), NAME_IN_PROSE);

		g_string_append_printf(names, "%s%s", i ? ", " : "", name);
	}
	if (rows->len > MOST_NAMED)
		g_string_append_printf(names, " and %u more", rows->len - MOST_NAMED);
	table_say(table, "Short and hot enough to inline: %s.", names->str);
}

static void say_tails(struct table *table, const GPtrArray *rows)
{
	const struct column *median = column_of(table->view, "p50", PROFILE_TICKS);
	int said = 0;

	for (uint32_t i = 0; i < MIN(rows->len, SUMMARY_ROWS) && said < MOST_TAILS; i++) {
		const struct view_row *row = rows->pdata[i];
		g_autofree char *name = NULL;
		g_autofree char *text = NULL;
		struct view_tail tail;

		if (row->kind != ROW_FUNCTION || !view_tail(table->view, row->id, &tail) ||
		    tail.disturbed < MOSTLY ||
		    !(tail.from_ticks >= LONG_TAIL * column_value(table->view, median, row)))
			continue;
		name = name_fit(view_name(table->view, row), NAME_IN_PROSE);
		text = advice_tail(table->view, row->id, table->report->in_ticks);
		table_say(table, "Tail of %s: %s.", name, text);
		said++;
	}
}

static void say_notes(struct table *table)
{
	g_autoptr(GPtrArray) notes = advice_notes(table->profile);

	for (uint32_t i = 0; i < notes->len; i++)
		table_say(table, "Note: %s", (char *)notes->pdata[i]);
}

static void print_skipped(struct table *table)
{
	const struct profile *profile = table->profile;
	uint32_t count = 0;

	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];

		if (!(function->flags & FUNCTION_SKIPPED))
			continue;
		table_say(table, "%s (%s): %s", function->name,
			  profile->modules[function->module].name, function->skip_reason);
		count++;
	}
	if (!count)
		table_say(table, "No function was skipped.");
}

static void print_neighbours(struct table *table, const struct view_row *row)
{
	enum report_kind kind = table->report->kind;

	table_row(table, row, 0, "");
	if (kind != REPORT_CALLEES)
		table_edges(table, view_callers(table->view, row->id), "from ");
	if (kind != REPORT_CALLERS)
		table_edges(table, view_callees(table->view, row->id), "to ");
}

static void collect(struct view_row *row, void *rows)
{
	g_ptr_array_add(rows, row);
}

static void print_rows(struct table *table, const GPtrArray *rows)
{
	static const char *const titles[REPORT_SKIPPED] = { [REPORT_THREADS] = "thread",
							    [REPORT_PROCESSES] = "process",
							    [REPORT_MODULES] = "module" };
	enum report_kind kind = table->report->kind;
	bool blocks = report_is_graph(table->report);

	if (kind != REPORT_DETAIL)
		table_titles(table, blocks ? NULL : rows, titles[kind] ?: "function");
	for (uint32_t i = 0; i < rows->len; i++) {
		struct view_row *row = rows->pdata[i];

		if (blocks && i)
			sink_char(&table->sink, '\n');
		if (kind == REPORT_DETAIL)
			report_detail(table, row);
		else if (blocks)
			print_neighbours(table, row);
		else
			table_row(table, row, row->depth,
				  kind == REPORT_BOTTOM_UP && row->depth ? "from " : "");
	}
}

static void print_report(const struct report *report, const char *way_to_more, FILE *out)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	struct table *table = table_new(report, out);
	uint32_t left_out;

	say_heading(table);
	if (report->kind == REPORT_SKIPPED) {
		print_skipped(table);
		table_free(table);
		return;
	}
	left_out = report_walk(report, collect, rows);
	if (rows->len)
		print_rows(table, rows);
	else if (!left_out)
		table_say(table, "Nothing was recorded%s.",
			  table->profile->nr_paths ? " for this choice" : "");
	if (left_out)
		table_say(table, "... and %u more; %s shows all.", left_out, way_to_more);

	sink_char(&table->sink, '\n');
	say_marks(table);
	say_cost(table);
	if (report->kind == REPORT_FLAT)
		say_inline(table);
	if (report->kind == REPORT_FLAT && !table->view->undisturbed)
		say_tails(table, rows);
	say_notes(table);
	table_free(table);
}

void report_text(const struct report *report, FILE *out)
{
	print_report(report,
		     report->min_percent <= 0 ? "-n 0"
		     : report->limit	      ? "-n 0 --min 0"
					      : "--min 0",
		     out);
}

void report_summary(const struct profile *profile, FILE *out)
{
	g_autoptr(view_t) view = view_new(profile, NULL);
	struct report report = {
		.view = view,
		.limit = SUMMARY_ROWS,
		.width = report_width(out),
	};

	report_arrange(&report, NULL, NULL, NULL);
	print_report(&report, "'percall report'", out);
	g_ptr_array_unref(report.columns);
}
