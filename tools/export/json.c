// SPDX-License-Identifier: MIT
/* The JSON report: everything that a view knows. */
#include "tools/export/export.h"
#include "tools/util/json.h"
#include "tools/view/advice.h"
#include "tools/view/column.h"

#include <math.h>

#define JSON_FORMAT 1

static const char *const per_call_figures[] = { "min", "p50", "p90", "p99", "max", "mean" };

struct writer {
	struct view *view;
	const struct profile *profile;
	bool histograms;
	char *event_keys[PROFILE_MAX_EVENTS]; /* quoted, with their colons */
	const struct column *per_call[PROFILE_MAX_EVENTS][G_N_ELEMENTS(per_call_figures)];
	GPtrArray *derived;
	struct json json;
};

enum part {
	PART_SELF,
	PART_TOTAL
};

static void put_event_key(struct writer *writer, uint32_t event)
{
	put_raw(&writer->json, NULL, writer->event_keys[event]);
	writer->json.comma = false;
}

static bool is_known(const struct writer *writer, const struct view_row *row, enum part part,
		     uint32_t event)
{
	return (part == PART_SELF ? view_self_known : view_total_known)(writer->view, row, event);
}

static void put_costs(struct writer *writer, const char *key, const struct view_row *row,
		      enum part part)
{
	put_open(&writer->json, key, '{');
	for (uint32_t event = 0; event < writer->profile->nr_events; event++) {
		put_event_key(writer, event);
		put_known(&writer->json, NULL, is_known(writer, row, part, event),
			  part == PART_SELF ? row->cost[event].self : row->cost[event].total);
	}
	put_close(&writer->json, '}');
}

static void put_errors(struct writer *writer, const char *key, const struct view_row *row,
		       enum part part)
{
	put_open(&writer->json, key, '{');
	for (uint32_t event = 0; event < writer->profile->nr_events; event++) {
		const struct view_cost *cost = &row->cost[event];
		double variance = part == PART_SELF ? cost->self_variance : cost->total_variance;

		put_event_key(writer, event);
		put_real(&writer->json, NULL,
			 is_known(writer, row, part, event) ? round(sqrt(variance)) : NAN);
	}
	put_close(&writer->json, '}');
}

static void put_figures(struct writer *writer, const struct view_row *row)
{
	put_known(&writer->json, "calls", view_calls_known(writer->view, row), row->calls);
	if (row->kind != ROW_WHOLE && row->kind != ROW_THREAD && row->kind != ROW_PROCESS)
		put_costs(writer, "self", row, PART_SELF);
	put_costs(writer, "total", row, PART_TOTAL);
	put_known(&writer->json, "off_cpu_ns", !writer->profile->off_cpu_unknown, row->off_cpu_ns);
}

static void put_text(struct json *json, const char *key, const char *text)
{
	put_string(json, key, *text ? text : NULL);
}

static void put_range(struct writer *writer, const char *key, const struct profile_range *range,
		      bool everywhere, uint64_t sum)
{
	struct json *json = &writer->json;
	double mean = (double)sum / writer->profile->nr_ranks;

	put_open(json, key, '{');
	put_count(json, "min", everywhere ? range->min : 0);
	put_real(json, "mean", mean);
	put_count(json, "max", range->max);
	put_known(json, "max_rank", range->max_rank >= 0, range->max_rank);
	put_real(json, "imbalance", range->max / mean - 1);
	put_close(json, '}');
}

static void put_ranks(struct writer *writer, const struct view_row *row)
{
	const struct profile_spread *spread = view_spread(writer->view, row);
	bool everywhere = spread && spread->ranks == writer->profile->nr_ranks;

	if (!spread)
		return;
	put_open(&writer->json, "ranks", '{');
	put_count(&writer->json, "count", spread->ranks);
	put_range(writer, "self", &spread->self, everywhere, row->cost[PROFILE_TICKS].self);
	put_range(writer, "total", &spread->total, everywhere, row->cost[PROFILE_TICKS].total);
	put_close(&writer->json, '}');
}

static void put_recording(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct json *json = &writer->json;

	put_count(json, "format", JSON_FORMAT);
	put_string(json, "source", profile->source);
	put_string(json, "mode", profile_mode_names[profile->mode]);
	put_count(json, "tick_hz", profile->tick_hz);
	put_count(json, "tick_step", profile->tick_step);
	put_open(json, "events", '[');
	for (uint32_t event = 0; event < profile->nr_events; event++)
		put_string(json, NULL, profile->events[event].name);
	put_close(json, ']');
	put_open(json, "coverage", '{');
	for (uint32_t event = 0; event < profile->nr_events; event++) {
		put_event_key(writer, event);
		put_real(json, NULL, profile->events[event].coverage);
	}
	put_close(json, '}');

	put_line(json);
	put_string(json, "command", profile->command);
	put_string(json, "host", profile->host);
	put_known(json, "rank", profile->rank >= 0, profile->rank);
	put_count(json, "start_ms", profile->start_ns / 1000000);
	put_count(json, "duration_ns", profile->duration_ns);
	put_string(json, "end", profile_end_names[profile->end]);
	put_known(json, "exit_status", profile->end == PROFILE_EXITED, profile->end_status);
	put_known(json, "signal", profile->end == PROFILE_SIGNALED, profile->end_status);
	put_bool(json, "cut_short",
		 profile->end != PROFILE_EXITED && profile->end != PROFILE_DETACHED);
}

static void put_summary(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autoptr(GPtrArray) notes = advice_notes(profile);
	struct json *json = &writer->json;

	put_line(json);
	put_figures(writer, writer->view->whole);
	put_count(json, "samples", writer->view->whole->samples);
	put_known(json, "sample_hz", profile->sample_hz, profile->sample_hz);
	put_text(json, "sample_event", profile->sample_event);
	put_count(json, "samples_lost", profile->samples_lost);
	put_count(json, "samples_broken", profile->samples_broken);
	put_bool(json, "capped", profile->capped);
	put_open(json, "overhead", '{');
	put_known(json, "ticks", profile->overhead_ticks, profile->overhead_ticks);
	put_real(json, "percent", advice_overhead(profile));
	put_real(json, "ticks_per_call", profile->probe_ticks > 0 ? profile->probe_ticks : NAN);
	put_close(json, '}');
	put_ranks(writer, writer->view->whole);

	put_line(json);
	put_open(json, "notes", '[');
	for (uint32_t i = 0; i < notes->len; i++)
		put_string(json, NULL, notes->pdata[i]);
	put_close(json, ']');
}

/* Consumes @rows. */
static void put_rows(struct writer *writer, const char *key, GPtrArray *rows,
		     void (*put_row)(struct writer *writer, const struct view_row *row))
{
	put_line(&writer->json);
	put_open(&writer->json, key, '[');
	for (uint32_t i = 0; i < rows->len; i++) {
		put_line(&writer->json);
		put_open(&writer->json, NULL, '{');
		put_row(writer, rows->pdata[i]);
		put_close(&writer->json, '}');
	}
	put_close(&writer->json, ']');
	g_ptr_array_unref(rows);
}

static void put_process(struct writer *writer, const struct view_row *row)
{
	const struct profile_process *process = &writer->profile->processes[row->id];

	put_known(&writer->json, "pid", process->pid > 0, process->pid);
	put_known(&writer->json, "parent", process->parent > 0, process->parent);
	put_string(&writer->json, "command", process->command);
	put_known(&writer->json, "rank", process->rank >= 0, process->rank);
	put_figures(writer, row);
}

static void put_thread(struct writer *writer, const struct view_row *row)
{
	const struct profile_thread *thread = &writer->profile->threads[row->id];
	int32_t pid = writer->profile->processes[thread->process].pid;

	put_known(&writer->json, "pid", pid > 0, pid);
	put_known(&writer->json, "tid", thread->tid > 0, thread->tid);
	put_string(&writer->json, "name", thread->name);
	put_count(&writer->json, "folded", thread->folded);
	put_figures(writer, row);
}

static void put_module(struct writer *writer, const struct view_row *row)
{
	const struct profile_module *module = &writer->profile->modules[row->id];

	put_string(&writer->json, "name", module->name);
	put_string(&writer->json, "path", module->path);
	put_text(&writer->json, "build_id", module->build_id);
	put_figures(writer, row);
}

static void put_identity(struct writer *writer, uint32_t id)
{
	const struct profile_function *function = &writer->profile->functions[id];

	put_count(&writer->json, "id", id);
	put_string(&writer->json, "name", function->name);
	if (*function->signature)
		put_string(&writer->json, "signature", function->signature);
	put_string(&writer->json, "module", writer->profile->modules[function->module].name);
}

static void put_skipped(struct writer *writer)
{
	put_line(&writer->json);
	put_open(&writer->json, "skipped", '[');
	for (uint32_t i = 0; i < writer->profile->nr_functions; i++) {
		if (!(writer->profile->functions[i].flags & FUNCTION_SKIPPED))
			continue;
		put_line(&writer->json);
		put_open(&writer->json, NULL, '{');
		put_identity(writer, i);
		put_string(&writer->json, "reason", writer->profile->functions[i].skip_reason);
		put_close(&writer->json, '}');
	}
	put_close(&writer->json, ']');
}

static void put_histogram(struct json *json, const struct histogram *histogram)
{
	put_open(json, "histogram", '[');
	for (uint32_t i = 0; i < histogram->nr_bins; i++) {
		put_open(json, NULL, '[');
		put_count(json, NULL, bucket_low(histogram->bins[i].bucket));
		put_count(json, NULL, histogram->bins[i].weight);
		put_close(json, ']');
	}
	put_close(json, ']');
}

static void put_per_call(struct writer *writer, const struct view_row *row)
{
	struct json *json = &writer->json;

	if (!view_calls_known(writer->view, row)) {
		put_raw(json, "per_call", "null");
		return;
	}
	put_open(json, "per_call", '{');
	for (uint32_t event = 0; event < writer->profile->nr_events; event++) {
		const struct histogram *histogram = view_histogram(writer->view, row->id, event);

		put_event_key(writer, event);
		if (!histogram->weight) {
			put_raw(json, NULL, "null");
			continue;
		}
		put_open(json, NULL, '{');
		for (size_t i = 0; i < G_N_ELEMENTS(per_call_figures); i++) {
			double value = column_value(writer->view, writer->per_call[event][i], row);

			put_real(json, per_call_figures[i], round(10 * value) / 10);
		}
		if (writer->histograms)
			put_histogram(json, histogram);
		put_close(json, '}');
	}
	put_close(json, '}');
}

static void put_disturbance(struct writer *writer, uint32_t function)
{
	struct json *json = &writer->json;
	struct view_tail tail;

	if (!view_tail(writer->view, function, &tail))
		return;
	put_open(json, "disturbed", '{');
	for (int cause = 0; cause < PROFILE_CAUSES; cause++)
		put_known(json, profile_cause_names[cause], !isnan(tail.share[cause]),
			  view_histogram(writer->view, function, PROFILE_DISTURBED(cause))->weight);
	put_close(json, '}');
	put_open(json, "tail", '{');
	put_real(json, "from_ticks", tail.from_ticks);
	for (int cause = 0; cause < PROFILE_CAUSES; cause++)
		put_real(json, profile_cause_names[cause], tail.share[cause]);
	put_close(json, '}');
}

static void put_slowest(struct writer *writer, uint32_t function)
{
	g_autoptr(GPtrArray) calls = view_slow_calls(writer->view, function);
	const struct profile *profile = writer->profile;
	struct json *json = &writer->json;

	put_open(json, "slowest", '[');
	for (uint32_t i = 0; i < calls->len; i++) {
		const struct profile_slow_call *call = calls->pdata[i];
		int32_t tid = profile->threads[profile->paths[call->path].thread].tid;
		g_autofree char *path = advice_path(profile, call->path);

		put_open(json, NULL, '{');
		put_count(json, "ticks", call->ticks);
		put_count(json, "off_cpu_ns", call->off_cpu_ns);
		put_count(json, "when_ns", call->when_ns);
		put_known(json, "tid", tid > 0, tid);
		put_open(json, "causes", '[');
		for (int cause = 0; cause < PROFILE_CAUSES; cause++)
			if (call->causes & 1U << cause)
				put_string(json, NULL, profile_cause_names[cause]);
		put_close(json, ']');
		put_string(json, "path", path);
		put_close(json, '}');
	}
	put_close(json, ']');
}

static void put_derived(struct writer *writer, const struct view_row *row)
{
	if (!writer->derived->len)
		return;
	put_open(&writer->json, "derived", '{');
	for (uint32_t i = 0; i < writer->derived->len; i++) {
		const struct column *column = writer->derived->pdata[i];

		put_key(&writer->json, column->name);
		put_real(&writer->json, NULL, column_value(writer->view, column, row));
	}
	put_close(&writer->json, '}');
}

static void put_function(struct writer *writer, const struct view_row *row)
{
	struct view *view = writer->view;
	const struct profile_function *function = view_function(view, row);
	struct json *json = &writer->json;

	put_identity(writer, row->id);
	put_text(json, "file", function->file);
	put_known(json, "line", function->line, function->line);
	put_known(json, "address", function->address, function->address);
	put_known(json, "size", function->size, function->size);
	put_figures(writer, row);
	put_known(json, "timed_calls", view_calls_known(view, row), row->timed_calls);
	put_count(json, "samples", row->samples);
	put_bool(json, "estimated", view_estimated(view, row));
	put_bool(json, "partial", view_partial(view, row));
	put_bool(json, "noisy",
		 column_mark(view, column_of(view, "self", PROFILE_TICKS), row) == MARK_NOISE);
	put_bool(json, "inlined", function->flags & FUNCTION_INLINED);
	put_bool(json, "kernel", function->flags & FUNCTION_KERNEL);
	put_bool(json, "synthetic", function->flags & FUNCTION_SYNTHETIC);
	put_bool(json, "should_inline", advice_inline(view, row));
	put_errors(writer, "self_error", row, PART_SELF);
	put_errors(writer, "total_error", row, PART_TOTAL);
	put_per_call(writer, row);
	put_derived(writer, row);
	put_disturbance(writer, row->id);
	put_slowest(writer, row->id);
	put_ranks(writer, row);
}

static void put_edge(struct writer *writer, const struct view_row *row)
{
	put_string(&writer->json, "caller", writer->profile->functions[row->parent->id].name);
	put_string(&writer->json, "callee", writer->profile->functions[row->id].name);
	put_count(&writer->json, "caller_id", row->parent->id);
	put_count(&writer->json, "callee_id", row->id);
	put_known(&writer->json, "calls", view_calls_known(writer->view, row), row->calls);
	put_costs(writer, "total", row, PART_TOTAL);
}

static void put_path(struct writer *writer, const struct view_row *row)
{
	put_count(&writer->json, "id", row->number);
	put_known(&writer->json, "parent", row->depth, row->parent->number);
	put_count(&writer->json, "function_id", row->id);
	put_string(&writer->json, "name", writer->profile->functions[row->id].name);
	put_count(&writer->json, "depth", row->depth);
	if (row->folded)
		put_bool(&writer->json, "folded", true);
	put_figures(writer, row);
}

static void prepare(struct writer *writer)
{
	const GPtrArray *columns = columns_all(writer->view);

	for (uint32_t event = 0; event < writer->profile->nr_events; event++) {
		g_autofree char *quoted = json_quoted(writer->profile->events[event].name);

		writer->event_keys[event] = g_strconcat(quoted, ":", NULL);
		for (size_t i = 0; i < G_N_ELEMENTS(per_call_figures); i++)
			writer->per_call[event][i] =
				column_of(writer->view, per_call_figures[i], event);
	}
	for (uint32_t i = 0; i < columns->len; i++)
		if (((const struct column *)columns->pdata[i])->formula)
			g_ptr_array_add(writer->derived, columns->pdata[i]);
}

void export_json(struct view *view, bool histograms, FILE *out)
{
	g_autoptr(GPtrArray) derived = g_ptr_array_new();
	GPtrArray *functions = view_functions(view), *paths = g_ptr_array_sized_new(view->nr_paths);
	struct writer writer = {
		.view = view,
		.profile = view->profile,
		.histograms = histograms,
		.derived = derived,
		.json.sink.file = out,
	};

	prepare(&writer);
	column_sort(view, column_of(view, "self", PROFILE_TICKS), false, functions);
	for (uint32_t i = 0; i < view->nr_paths; i++)
		g_ptr_array_add(paths, view->paths[i]);

	put_open(&writer.json, NULL, '{');
	put_recording(&writer);
	put_summary(&writer);
	put_rows(&writer, "processes", view_processes(view), put_process);
	put_rows(&writer, "threads", view_threads(view), put_thread);
	put_rows(&writer, "modules", view_modules(view), put_module);
	put_skipped(&writer);
	put_rows(&writer, "functions", functions, put_function);
	put_rows(&writer, "edges", view_edges(view, false), put_edge);
	put_rows(&writer, "paths", paths, put_path);
	put_close(&writer.json, '}');
	put_end(&writer.json);

	for (uint32_t event = 0; event < view->profile->nr_events; event++)
		g_free(writer.event_keys[event]);
}
