// SPDX-License-Identifier: MIT
/* The timeline as trace events, for Perfetto and Chromium's tools. */
#include "tools/export/export.h"
#include "tools/util/json.h"

/* Past any real tid, for the trees of threads that ended. */
#define FIRST_SPARE_TID (1 << 22)

static void put_ids(struct json *json, const struct profile *profile, uint32_t index)
{
	const struct profile_thread *thread = &profile->threads[index];

	put_count(json, "pid", (uint32_t)profile->processes[thread->process].pid);
	put_count(json, "tid", thread->tid > 0 ? (uint32_t)thread->tid : FIRST_SPARE_TID + index);
}

static void put_name(struct json *json, const struct profile *profile, uint32_t thread,
		     const char *what, const char *name)
{
	put_line(json);
	put_open(json, NULL, '{');
	put_string(json, "ph", "M");
	put_string(json, "name", what);
	put_ids(json, profile, thread);
	put_open(json, "args", '{');
	put_string(json, "name", name);
	put_close(json, '}');
	put_close(json, '}');
}

static void put_span(struct json *json, const struct profile *profile,
		     const struct profile_span *span)
{
	const struct profile_function *function = &profile->functions[span->function];

	put_line(json);
	put_open(json, NULL, '{');
	put_raw(json, "ph", "\"X\"");
	put_string(json, "name", function->name);
	put_string(json, "cat", profile->modules[function->module].name);
	put_ids(json, profile, span->thread);
	put_real(json, "ts", span->start_ns / 1e3);
	put_real(json, "dur", span->duration_ns / 1e3);
	put_close(json, '}');
}

/* Readers want a caller before its callees. */
static int by_start(const void *left, const void *right)
{
	const struct profile_span *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	if (a->duration_ns != b->duration_ns)
		return a->duration_ns > b->duration_ns ? -1 : 1;
	return (a->depth > b->depth) - (a->depth < b->depth);
}

void export_trace(struct view *view, FILE *out)
{
	const struct profile *profile = view->profile;
	g_autoptr(GPtrArray) threads = view_threads(view);
	g_autoptr(GPtrArray) spans = g_ptr_array_new();
	g_autofree bool *shown = g_new0(bool, profile->nr_threads + 1);
	g_autofree bool *named = g_new0(bool, profile->nr_processes + 1);
	struct json json = { .sink.file = out };

	put_open(&json, NULL, '{');
	put_string(&json, "displayTimeUnit", "ns");
	put_open(&json, "traceEvents", '[');
	for (uint32_t i = 0; i < threads->len; i++) {
		uint32_t thread = ((struct view_row *)threads->pdata[i])->id;
		uint32_t process = profile->threads[thread].process;

		if (!named[process])
			put_name(&json, profile, thread, "process_name",
				 profile->processes[process].command);
		put_name(&json, profile, thread, "thread_name", profile->threads[thread].name);
		named[process] = true;
		shown[thread] = true;
	}
	for (uint32_t i = 0; i < profile->nr_spans; i++)
		if (shown[profile->spans[i].thread] && view->functions[profile->spans[i].function])
			g_ptr_array_add(spans, &profile->spans[i]);
	g_ptr_array_sort(spans, by_start);
	for (uint32_t i = 0; i < spans->len; i++)
		put_span(&json, profile, spans->pdata[i]);
	put_close(&json, ']');
	put_close(&json, '}');
	put_end(&json);
}
