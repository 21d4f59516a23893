// SPDX-License-Identifier: MIT
/* Which events samples can be taken on. */
#include "tools/sample/plan.h"

#include <linux/perf_event.h>

#include "tools/events/events.h"
#include "tools/util/message.h"

static bool adapt(struct percall_event *event, GError **error)
{
	switch (event->kind) {
	case PERCALL_EVENT_SWITCHES:
	case PERCALL_EVENT_MIGRATIONS:
		/* These only ever happen in the kernel. */
		event->user = false;
		event->kernel = true;
		return true;
	case PERCALL_EVENT_PERF:
		event->kernel |= event->type == PERF_TYPE_TRACEPOINT;
		return true;
	case PERCALL_EVENT_TASK_CLOCK:
		event->kernel = true;
		return true;
	case PERCALL_EVENT_FAULTS:
		return true;
	default:
		return fail(error, "%s can be counted, but not sampled on", event->name);
	}
}

bool sample_plan(const char *list, struct percall_plan *plan, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, true, sizeof(struct percall_event));

	if (list && !events_parse(list, false, events, error))
		return false;
	for (size_t i = 0; i < events->len; i++) {
		struct percall_event *event = &g_array_index(events, struct percall_event, i);

		if (event->kind == PERCALL_EVENT_TICKS)
			continue;
		if (plan->count == PERCALL_MAX_EVENTS)
			return fail(error, "at most %d events can be sampled beside ticks",
				    PERCALL_MAX_EVENTS - 1);
		if (!adapt(event, error))
			return false;
		plan->events[plan->count++] = *event;
	}
	return true;
}
