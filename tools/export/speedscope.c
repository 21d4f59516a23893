// SPDX-License-Identifier: MIT
/* speedscope's format. The tree goes in as frames that open and close, so no stack is repeated. */
#include "tools/export/export.h"
#include "tools/util/json.h"

static void put_frames(struct json *json, struct view *view, struct measure measure,
		       uint32_t *frames)
{
	g_autoptr(GPtrArray) labels = export_labels(view, measure_events(measure));
	uint32_t count = 0;

	put_open(json, "shared", '{');
	put_open(json, "frames", '[');
	for (uint32_t i = 0; i < labels->len; i++) {
		const struct profile_function *function = &view->profile->functions[i];

		if (!labels->pdata[i])
			continue;
		frames[i] = count++;
		put_line(json);
		put_open(json, NULL, '{');
		put_string(json, "name", labels->pdata[i]);
		if (*function->file)
			put_string(json, "file", function->file);
		if (function->line)
			put_count(json, "line", function->line);
		put_close(json, '}');
	}
	put_close(json, ']');
	put_close(json, '}');
}

static void put_event(struct json *json, const char *type, uint32_t frame, uint64_t at)
{
	put_open(json, NULL, '{');
	put_raw(json, "type", type);
	put_count(json, "frame", frame);
	put_count(json, "at", at);
	put_close(json, '}');
}

static void put_profile(struct json *json, struct view *view, struct measure measure,
			const uint32_t *frames)
{
	const struct view_row *row = view->whole->child, *next;
	uint64_t at = 0;

	put_line(json);
	put_open(json, NULL, '{');
	put_string(json, "type", "evented");
	put_string(json, "name", measure_name(view->profile, measure));
	put_string(json, "unit", measure_is_time(measure) ? "nanoseconds" : "none");
	put_open(json, "events", '[');
	for (; row; row = next) {
		next = view_next(row);
		put_line(json);
		put_event(json, "\"O\"", frames[row->id], at);
		at += measure_take(view->profile, &measure, row);
		for (; row != (next ? next->parent : view->whole); row = row->parent)
			put_event(json, "\"C\"", frames[row->id], at);
	}
	put_close(json, ']');
	put_count(json, "startValue", 0);
	put_count(json, "endValue", at);
	put_close(json, '}');
}

void export_speedscope(struct view *view, struct measure measure, FILE *out)
{
	g_autofree uint32_t *frames = g_new0(uint32_t, view->profile->nr_functions + 1);
	const struct measure wall = { .kind = MEASURE_WALL };
	struct json json = { .sink.file = out };

	put_open(&json, NULL, '{');
	put_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	put_string(&json, "exporter", "percall@" PERCALL_VERSION);
	put_string(&json, "name", view->profile->command);
	put_count(&json, "activeProfileIndex", 0);
	put_frames(&json, view, measure, frames);
	put_open(&json, "profiles", '[');
	put_profile(&json, view, measure, frames);
	if (measure.kind == MEASURE_CPU && view_waits(view))
		put_profile(&json, view, wall, frames);
	put_close(&json, ']');
	put_close(&json, '}');
	put_end(&json);
}
