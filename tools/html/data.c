// SPDX-License-Identifier: MIT
/* The figures of the page. What comes in great numbers is in flat arrays, to keep the file small.
 */
#include "tools/html/data.h"
#include "tools/util/json.h"
#include "tools/util/message.h"
#include "tools/view/advice.h"
#include "tools/view/column.h"
#include "tools/view/name.h"

#include <math.h>

/* The flame graph leaves out what is narrower than one part in so many. */
#define FLAME_PARTS 1000000
#define SHORT_NAME 40

static void put_name(struct json *json, const char *key, const char *name)
{
	g_autofree char *safe = is_plain_ascii(name) ? NULL : printable(name);

	put_string(json, key, safe ?: name);
}

static void put_header(struct json *json, struct view *view)
{
	const struct profile *profile = view->profile;
	g_autoptr(GPtrArray) notes = advice_notes(profile);
	g_autofree char *end = advice_end(profile);

	put_name(json, "command", profile->command);
	put_name(json, "host", profile->host);
	put_name(json, "source", profile->source);
	put_string(json, "mode", profile_mode_names[profile->mode]);
	put_string(json, "end", end);
	put_count(json, "startMs", profile->start_ns / 1000000);
	put_count(json, "durationNs", profile->duration_ns);
	put_count(json, "tickHz", profile->tick_hz);
	put_count(json, "tickStep", profile->tick_step);
	put_count(json, "total", view->whole->cost[PROFILE_TICKS].total);
	put_known(json, "calls", view_calls_known(view, view->whole), view->whole->calls);
	put_count(json, "threads", profile->nr_threads);
	put_real(json, "overhead", advice_overhead(profile));
	put_bool(json, "knowsCauses", profile->known_causes);
	put_open(json, "notes", '[');
	for (unsigned int i = 0; i < notes->len; i++)
		put_name(json, NULL, notes->pdata[i]);
	put_close(json, ']');
	put_open(json, "modules", '[');
	for (uint32_t i = 0; i < profile->nr_modules; i++)
		put_name(json, NULL, profile->modules[i].name);
	put_close(json, ']');
}

static GPtrArray *number_columns(struct view *view)
{
	const GPtrArray *all = columns_all(view);
	GPtrArray *columns = g_ptr_array_new();

	for (unsigned int i = 0; i < all->len; i++) {
		const struct column *column = all->pdata[i];

		if (column->unit != UNIT_TEXT &&
		    (column->standard || !strcmp(column->name, "total%")))
			g_ptr_array_add(columns, all->pdata[i]);
	}
	return columns;
}

static void put_columns(struct json *json, const GPtrArray *columns)
{
	put_open(json, "columns", '[');
	for (unsigned int i = 0; i < columns->len; i++) {
		const struct column *column = columns->pdata[i];

		put_open(json, NULL, '{');
		put_name(json, "name", column->name);
		put_name(json, "help", column->help);
		put_bool(json, "ticks", column->unit == UNIT_TICKS);
		put_close(json, '}');
	}
	put_close(json, ']');
}

/* The cells as one string with spaces between, and the values that they are sorted by. */
static void put_cells(struct json *json, struct view *view, const GPtrArray *columns,
		      const struct view_row *row)
{
	char buffer[UNIT_TEXT_SIZE];

	put_start(json, "cells");
	for (unsigned int i = 0; i < columns->len; i++) {
		sink_char(&json->sink, i ? ' ' : '"');
		sink_text(&json->sink, column_text(view, columns->pdata[i], row, false, buffer));
	}
	sink_char(&json->sink, '"');
	put_open(json, "values", '[');
	for (unsigned int i = 0; i < columns->len; i++)
		put_real(json, NULL, column_value(view, columns->pdata[i], row));
	put_close(json, ']');
}

/* Each bin is its lowest value, its width and its calls. */
static void put_bins(struct json *json, const struct histogram *histogram)
{
	for (uint32_t i = 0; i < histogram->nr_bins; i++) {
		uint32_t bucket = histogram->bins[i].bucket;

		put_count(json, NULL, bucket_low(bucket));
		put_count(json, NULL, bucket_low(bucket + 1) - bucket_low(bucket));
		put_count(json, NULL, histogram->bins[i].weight);
	}
}

static void put_histogram(struct json *json, struct view *view, uint32_t function)
{
	const struct histogram *histogram = view_histogram(view, function, PROFILE_TICKS);
	g_autofree char *tail = NULL;

	if (!histogram->weight)
		return;
	put_open(json, "bins", '[');
	put_bins(json, histogram);
	put_close(json, ']');
	put_open(json, "disturbed", '[');
	for (int cause = 0; !view->undisturbed && cause < PROFILE_CAUSES; cause++)
		put_bins(json, view_histogram(view, function, PROFILE_DISTURBED(cause)));
	put_close(json, ']');
	tail = advice_tail(view, function, false);
	if (tail)
		put_string(json, "tail", tail);
}

/* Each is its ticks, time off the CPU, when, causes, thread and the functions of its path. */
static void put_slow_calls(struct json *json, struct view *view, uint32_t function)
{
	g_autoptr(GPtrArray) calls = view_slow_calls(view, function);
	const struct profile *profile = view->profile;

	if (!calls->len)
		return;
	put_open(json, "slowest", '[');
	for (unsigned int i = 0; i < calls->len; i++) {
		const struct profile_slow_call *call = calls->pdata[i];

		put_open(json, NULL, '[');
		put_count(json, NULL, call->ticks);
		put_known(json, NULL, !profile->off_cpu_unknown, call->off_cpu_ns);
		put_count(json, NULL, call->when_ns);
		put_count(json, NULL, call->causes);
		put_count(json, NULL, profile->threads[profile->paths[call->path].thread].tid);
		for (uint32_t path = profile->paths[call->path].parent; path != PROFILE_NONE;
		     path = profile->paths[path].parent)
			put_count(json, NULL, profile->paths[path].function);
		put_close(json, ']');
	}
	put_close(json, ']');
}

/* Each is the callee, the calls and their ticks. */
static void put_callees(struct json *json, struct view *view, uint32_t function)
{
	g_autoptr(GPtrArray) edges = view_callees(view, function);

	put_open(json, "callees", '[');
	for (unsigned int i = 0; i < edges->len; i++) {
		const struct view_row *edge = edges->pdata[i];

		put_count(json, NULL, edge->id);
		put_known(json, NULL, view_calls_known(view, edge), edge->calls);
		put_known(json, NULL, !edge->folded, edge->cost[PROFILE_TICKS].total);
	}
	put_close(json, ']');
}

/* Cut at its end, a C++ name would lose the function's own. */
static void put_short_name(struct json *json, const char *name)
{
	g_autofree char *fitted = NULL;

	if (strnlen(name, SHORT_NAME + 1) <= SHORT_NAME || !strpbrk(name, ":(.") ||
	    !is_plain_ascii(name))
		return;
	fitted = name_fit(name, SHORT_NAME);
	put_string(json, "short", fitted);
}

static void put_functions(struct json *json, struct view *view)
{
	g_autoptr(GPtrArray) columns = number_columns(view);

	put_columns(json, columns);
	put_open(json, "functions", '[');
	for (uint32_t id = 0; id < view->profile->nr_functions; id++) {
		const struct profile_function *function = &view->profile->functions[id];
		const struct view_row *row = view->functions[id];

		put_line(json);
		put_open(json, NULL, '{');
		put_name(json, "name", row ? view_name(view, row) : function->name);
		put_count(json, "module", function->module);
		if (*function->file) {
			put_name(json, "file", function->file);
			put_count(json, "line", function->line);
		}
		if (row) {
			put_short_name(json, view_name(view, row));
			put_cells(json, view, columns, row);
			if (view_estimated(view, row))
				put_bool(json, "estimated", true);
			put_histogram(json, view, id);
			put_slow_calls(json, view, id);
			put_callees(json, view, id);
		}
		put_close(json, '}');
	}
	put_close(json, ']');
}

/* Each is its parent's number from 1, its function, its calls and its total. Parents come first. */
static void put_paths(struct json *json, struct view *view)
{
	g_autofree uint32_t *numbers = g_new(uint32_t, view->nr_paths + 1);
	uint64_t least = MAX(view->whole->cost[PROFILE_TICKS].total / FLAME_PARTS, 1);
	uint32_t count = 0;

	put_open(json, "paths", '[');
	for (uint32_t i = 0; i < view->nr_paths; i++) {
		const struct view_row *path = view->paths[i];

		if (path->cost[PROFILE_TICKS].total < least)
			continue;
		numbers[i] = ++count;
		put_count(json, NULL, path->depth ? numbers[path->parent->number] : 0);
		put_count(json, NULL, path->id);
		put_known(json, NULL, view_calls_known(view, path), path->calls);
		put_count(json, NULL, path->cost[PROFILE_TICKS].total);
	}
	put_close(json, ']');
}

void html_write_data(struct view *view, FILE *out)
{
	struct json json = { .sink.file = out };

	put_open(&json, NULL, '{');
	put_header(&json, view);
	put_functions(&json, view);
	put_paths(&json, view);
	put_close(&json, '}');
	put_end(&json);
}
