// SPDX-License-Identifier: MIT
/*
 * Estimates can shrink from one snapshot to the next, and Prometheus takes any fall for a restart
 * and counts the whole value again. So each series keeps the highest value that it has had.
 */
#include "tools/serve/metrics.h"
#include "tools/export/export.h"
#include "tools/util/message.h"
#include "tools/view/column.h"
#include "tools/view/select.h"

#include <math.h>

/* A function keeps its place until another costs this many times as much. */
#define INCUMBENT_BONUS 2
#define LONGEST_LABEL 512

static const double bounds[] = {
	1e-8,	2.5e-8, 5e-8, 1e-7,   2.5e-7, 5e-7, 1e-6,   2.5e-6, 5e-6,     1e-5,
	2.5e-5, 5e-5,	1e-4, 2.5e-4, 5e-4,   1e-3, 2.5e-3, 5e-3,   1e-2,     2.5e-2,
	5e-2,	0.1,	0.25, 0.5,    1,      2.5,  5,	    10,	    INFINITY,
};

#define BOUNDS G_N_ELEMENTS(bounds)

static const struct family {
	const char *name, *figure, *help;
} families[] = {
	{ "percall_function_calls_total", "calls", "Calls of the function." },
	{ "percall_function_self_seconds_total", "self",
	  "CPU time in the function itself; may be an estimate." },
	{ "percall_function_cpu_seconds_total", "total",
	  "CPU time in the function and its callees; may be an estimate." },
	{ "percall_function_off_cpu_seconds_total", "off-cpu",
	  "Time off the CPU in the function and its callees." },
};

#define FAMILIES G_N_ELEMENTS(families)

/* One exported function. NAN is a value that has never been known. */
struct series {
	char *labels;
	double counters[FAMILIES];
	double events[PROFILE_MAX_EVENTS];
	double up_to[BOUNDS], sum;

	const struct view_row *row;
	double score;
};

struct metrics {
	uint32_t limit;
	char *const *patterns;
	GHashTable *exported; /* labels -> struct series */
	double cpu_seconds, overhead_seconds;
};

static void free_series(void *series)
{
	g_free(((struct series *)series)->labels);
	g_free(series);
}

struct metrics *metrics_new(uint32_t limit, char *const *patterns)
{
	struct metrics *metrics = g_new0(struct metrics, 1);

	metrics->limit = limit;
	metrics->patterns = patterns;
	metrics->exported = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_series);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	g_hash_table_unref(metrics->exported);
	g_free(metrics);
}

/* A value that is too long ends in a hash of the whole, and so stays apart from others. */
static void add_label(GString *labels, const char *key, const char *value)
{
	g_autofree char *safe = printable(value);
	const char *end = safe + strnlen(safe, LONGEST_LABEL);

	while ((*end & 0xc0) == 0x80)
		end--;
	g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", key);
	for (const char *at = safe; at < end; at++) {
		if (*at == '"' || *at == '\\')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *at);
	}
	if (*end) {
		g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, safe, -1);

		g_string_append_printf(labels, "..%.12s", hash);
	}
	g_string_append_c(labels, '"');
}

static struct series *take_series(struct metrics *metrics, const struct view *view,
				  const struct view_row *row, const char *name)
{
	g_autoptr(GString) labels = g_string_new(NULL);
	struct series *series;
	void *found;

	add_label(labels, "function", name);
	add_label(labels, "module", view->profile->modules[view_function(view, row)->module].name);
	if (g_hash_table_steal_extended(metrics->exported, labels->str, NULL, &found)) {
		series = found;
		series->score = INCUMBENT_BONUS;
	} else {
		series = g_new0(struct series, 1);
		series->labels = g_strdup(labels->str);
		series->score = 1;
		for (size_t i = 0; i < FAMILIES; i++)
			series->counters[i] = NAN;
		for (size_t i = 0; i < PROFILE_MAX_EVENTS; i++)
			series->events[i] = NAN;
	}
	series->row = row;
	series->score *= row->cost[PROFILE_TICKS].total + 1.0 + row->cost[PROFILE_TICKS].self;
	return series;
}

static int by_score(const void *left, const void *right)
{
	const struct series *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->score < b->score) - (a->score > b->score) ?: strcmp(a->labels, b->labels);
}

/* The series to export now, which also become the table's. */
static GPtrArray *choose_series(struct metrics *metrics, struct view *view)
{
	g_autofree bool *wanted = select_any_functions(view->profile, metrics->patterns);
	g_autoptr(GPtrArray) names = export_labels(view, 0);
	GPtrArray *chosen = g_ptr_array_new();

	for (uint32_t i = 0; i < names->len; i++)
		if (names->pdata[i] && wanted[i])
			g_ptr_array_add(chosen, take_series(metrics, view, view->functions[i],
							    names->pdata[i]));
	g_ptr_array_sort(chosen, by_score);
	while (chosen->len > metrics->limit)
		free_series(g_ptr_array_steal_index_fast(chosen, chosen->len - 1));

	g_hash_table_remove_all(metrics->exported);
	for (uint32_t i = 0; i < chosen->len; i++)
		g_hash_table_insert(metrics->exported, ((struct series *)chosen->pdata[i])->labels,
				    chosen->pdata[i]);
	return chosen;
}

static void update_series(struct series *series, struct view *view)
{
	const struct histogram *histogram = view_row_histogram(view, series->row, PROFILE_TICKS);
	double tick_hz = view->profile->tick_hz, calls = 0;
	uint32_t bin = 0;

	for (size_t i = 0; i < FAMILIES; i++) {
		const struct column *column = column_of(view, families[i].figure, PROFILE_TICKS);
		double per_unit = !column || column->unit == UNIT_CALLS ? 1
				  : column->unit == UNIT_NS		? 1e9
									: tick_hz;

		series->counters[i] = fmax(series->counters[i],
					   column_value(view, column, series->row) / per_unit);
	}
	for (uint32_t event = 1; event < view->profile->nr_events; event++)
		series->events[event] =
			fmax(series->events[event],
			     column_value(view, column_of(view, "self", event), series->row));
	for (size_t i = 0; i < BOUNDS; i++) {
		for (; bin < histogram->nr_bins &&
		       histogram_bin_value(histogram, bin) <= bounds[i] * tick_hz;
		     bin++)
			calls += histogram->bins[bin].weight;
		series->up_to[i] = fmax(series->up_to[i], calls);
	}
	series->sum = fmax(series->sum, histogram_mean(histogram) * histogram->weight / tick_hz);
}

static void write_head(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_value(FILE *out, const char *name, const char *labels, double value)
{
	if (!isnan(value))
		fprintf(out, "%s%s%s%s %.15g\n", name, *labels ? "{" : "", labels,
			*labels ? "}" : "", value);
}

static void write_single(FILE *out, const char *name, const char *help, const char *labels,
			 double value)
{
	write_head(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
	write_value(out, name, labels, value);
}

static void write_whole(struct metrics *metrics, struct view *view, FILE *out)
{
	const struct profile *profile = view->profile;
	g_autoptr(GPtrArray) functions = view_functions(view);
	g_autoptr(GString) labels = g_string_new(NULL);
	double tick_hz = profile->tick_hz;

	metrics->cpu_seconds = fmax(metrics->cpu_seconds, view->base[PROFILE_TICKS] / tick_hz);
	metrics->overhead_seconds =
		fmax(metrics->overhead_seconds, profile->overhead_ticks / tick_hz);
	add_label(labels, "mode", profile_mode_names[profile->mode]);
	add_label(labels, "source", profile->source);
	add_label(labels, "version", PERCALL_VERSION);

	write_single(out, "percall_info", "How the process is measured.", labels->str, 1);
	write_single(out, "percall_functions", "Functions seen, exported or not.", "",
		     functions->len);
	write_single(out, "percall_cpu_seconds_total", "CPU time in all functions.", "",
		     metrics->cpu_seconds);
	write_single(out, "percall_overhead_seconds_total",
		     "CPU time that profiling cost the process.", "",
		     metrics->overhead_seconds > 0 ? metrics->overhead_seconds : NAN);
}

static void write_events(const struct series *series, const struct profile *profile, FILE *out)
{
	for (uint32_t event = 1; event < profile->nr_events; event++) {
		g_autoptr(GString) labels = g_string_new(series->labels);

		add_label(labels, "event", profile->events[event].name);
		write_value(out, "percall_function_self_events_total", labels->str,
			    series->events[event]);
	}
}

static void write_histogram(const struct series *series, FILE *out)
{
	if (series->up_to[BOUNDS - 1] == 0)
		return;
	for (size_t i = 0; i < BOUNDS; i++) {
		g_autofree char *labels =
			i == BOUNDS - 1
				? g_strconcat(series->labels, ",le=\"+Inf\"", NULL)
				: g_strdup_printf("%s,le=\"%g\"", series->labels, bounds[i]);

		write_value(out, "percall_call_cpu_seconds_bucket", labels, series->up_to[i]);
	}
	write_value(out, "percall_call_cpu_seconds_sum", series->labels, series->sum);
	write_value(out, "percall_call_cpu_seconds_count", series->labels,
		    series->up_to[BOUNDS - 1]);
}

void metrics_write(struct metrics *metrics, const struct profile *snapshot, FILE *out)
{
	g_autoptr(view_t) view = view_new(snapshot, NULL);
	g_autoptr(GPtrArray) chosen = choose_series(metrics, view);
	struct series **series = (struct series **)chosen->pdata;

	write_whole(metrics, view, out);
	for (uint32_t i = 0; i < chosen->len; i++)
		update_series(series[i], view);
	for (size_t family = 0; family < FAMILIES; family++) {
		write_head(out, families[family].name, "counter", families[family].help);
		for (uint32_t i = 0; i < chosen->len; i++)
			write_value(out, families[family].name, series[i]->labels,
				    series[i]->counters[family]);
	}
	write_head(out, "percall_function_partial", "gauge",
		   "1 if the function was counted for only a part of the time.");
	for (uint32_t i = 0; i < chosen->len; i++)
		write_value(out, "percall_function_partial", series[i]->labels,
			    view_partial(view, series[i]->row));
	write_head(out, "percall_function_self_events_total", "counter",
		   "Events in the function itself.");
	for (uint32_t i = 0; i < chosen->len; i++)
		write_events(series[i], snapshot, out);
	write_head(out, "percall_call_cpu_seconds", "histogram",
		   "CPU time of single calls, with their callees.");
	for (uint32_t i = 0; i < chosen->len; i++)
		write_histogram(series[i], out);
}
