// SPDX-License-Identifier: MIT
/* Tries events on this thread, to learn what the machine can do. */
#include "tools/events/probe.h"
#include "lib/set/choose.h"
#include "tools/events/events.h"

#include <math.h>
#include <percall.h>

int probe_events(const struct percall_plan *plan, unsigned int events,
		 enum percall_source_id source)
{
	struct percall_counters counters;
	struct percall_plan trial = *plan;
	int err;

	trial.count = 0;
	trial.events_only = true;
	for (unsigned int i = 0; i < plan->count; i++) {
		if (!(events & 1U << i))
			continue;
		trial.events[trial.count] = plan->events[i];
		trial.events[trial.count++].turn = PERCALL_EVERY_TURN;
	}
	percall_plan_adapt(&trial, source);
	err = percall_plan_try(&trial, &counters);
	if (!err)
		percall_counters_close(&counters);
	return err;
}

int probe_names(const char *list, enum percall_source_id source)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));
	struct percall_plan plan = {};

	if (!events_parse(list, false, events, NULL))
		return -ENOENT;
	if (events->len > PERCALL_MAX_EVENTS)
		return -E2BIG;
	plan.count = events->len;
	memcpy(plan.events, events->data, events->len * sizeof(*plan.events));
	return percall_plan_prepare(&plan) ?: probe_events(&plan, ~0U, source);
}

double probe_read_ns(const struct percall_plan *plan, bool *by_syscall)
{
	const int rounds = 8, reads = 16;
	uint64_t values[PERCALL_MAX_EVENTS], start, end;
	struct percall_counters counters;
	double best = INFINITY;

	if (percall_counters_try(&counters, plan))
		return -1;
	*by_syscall = counters.state.by_syscall;
	for (int round = 0; round < rounds; round++) {
		percall_counters_read(&counters, values, &start);
		for (int i = 0; i < reads; i++)
			percall_counters_read(&counters, values, &end);
		best = fmin(best, (double)(end - start) / reads);
	}
	percall_counters_close(&counters);
	return best * 1e9 / plan->tick_hz;
}
