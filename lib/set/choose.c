// SPDX-License-Identifier: MIT
/* Fits a plan to this machine. */
#include "lib/set/choose.h"
#include "lib/set/machine.h"
#include "lib/set/names.h"

#include <linux/perf_event.h>
#include <percall.h>
#include <string.h>

int percall_source_by_name(const char *name)
{
	static const char spaces[] = " \t\r\n";
	size_t length;

	name += strspn(name, spaces);
	length = strcspn(name, spaces);
	if (name[length + strspn(name + length, spaces)])
		return -EINVAL;
	for (int source = 0; source < PERCALL_SOURCES; source++) {
		const char *known = percall_source_name(source);

		if (strlen(known) == length && !strncasecmp(name, known, length))
			return source;
	}
	return -EINVAL;
}

static bool runs_only_on(const cpu_set_t *cpus)
{
	cpu_set_t allowed, both;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	CPU_AND(&both, &allowed, cpus);
	return CPU_EQUAL(&both, &allowed);
}

static int plan_cores(struct percall_plan *plan)
{
	struct percall_core_type cores[PERCALL_MAX_CORE_TYPES];
	unsigned int count = percall_find_core_types(cores);

	for (unsigned int i = 0; count > 1 && i < count; i++)
		plan->core_types[i] = cores[i].type;

	/* An encoding for one type of core would miss whatever ran on the others. */
	for (unsigned int i = 0; count > 1 && i < count; i++) {
		for (unsigned int event = 0; event < plan->count; event++) {
			if (plan->events[event].type != cores[i].type)
				continue;
			if (!runs_only_on(&cores[i].cpus))
				return -EXDEV;
			memset(plan->core_types, 0, sizeof(plan->core_types));
			plan->core_types[0] = cores[i].type;
		}
	}
	return 0;
}

int percall_plan_prepare(struct percall_plan *plan)
{
	bool perf = false, timed = !plan->events_only;

	for (unsigned int i = 0; i < plan->count; i++) {
		perf |= plan->events[i].kind == PERCALL_EVENT_PERF;
		timed |= plan->events[i].kind != PERCALL_EVENT_PERF;
	}
	plan->turns = 1;
	plan->tick_step = 1;
	plan->tick_hz = timed ? percall_tick_hz() : 0;
	plan->no_timer = timed && !percall_timer_is_steady();
	memset(plan->core_types, 0, sizeof(plan->core_types));
	return perf ? plan_cores(plan) : 0;
}

void percall_plan_adapt(struct percall_plan *plan, enum percall_source_id source)
{
	plan->source = source;
	for (struct percall_event *event = plan->events; event < plan->events + plan->count;
	     event++) {
		if (event->type != PERF_TYPE_SOFTWARE)
			continue;
		/* Only a perf event of its own can send a signal, or stand in for the module. */
		if (event->period ||
		    (source == PERCALL_SOURCE_PERF && !percall_source_has(source, event->kind)))
			event->kind = PERCALL_EVENT_PERF;
		event->kernel |= percall_needs_kernel(event);
	}
}

static bool must_move(const struct percall_event *event)
{
	return event->kind == PERCALL_EVENT_PERF && event->type == PERF_TYPE_HARDWARE &&
	       event->user &&
	       (event->config == PERF_COUNT_HW_CPU_CYCLES ||
		event->config == PERF_COUNT_HW_INSTRUCTIONS ||
		event->config == PERF_COUNT_HW_REF_CPU_CYCLES ||
		event->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

/* Some hypervisors offer a PMU whose counters stay at zero. */
static int check_alive(struct percall_counters *counters)
{
	uint64_t before[PERCALL_MAX_EVENTS], after[PERCALL_MAX_EVENTS], timer;
	int err = percall_counters_read(counters, before, &timer);

	for (int spin = 200; spin; spin--)
		__asm__ volatile("" : "+r"(spin));
	if (err || percall_counters_read(counters, after, &timer))
		return -ENOSPC;
	for (unsigned int i = 0; i < counters->plan->count; i++)
		if (counters->counted & 1U << i && must_move(&counters->plan->events[i]) &&
		    after[i] == before[i])
			return -EIO;
	return 0;
}

int percall_plan_try(const struct percall_plan *plan, struct percall_counters *counters)
{
	int err = percall_counters_try(counters, plan);

	if (err)
		return err;
	err = check_alive(counters);
	if (err)
		percall_counters_close(counters);
	return err;
}

static int weight(int error)
{
	switch (-error) {
	case 0:
		return 0;
	case ENXIO: /* most machines have no module */
		return 1;
	case EOPNOTSUPP: /* the clock source says so of nearly everything */
		return 2;
	case EACCES:
	case EPERM: /* whether the other source would have let the user in hardly matters */
		return 3;
	default:
		return 4;
	}
}

int percall_telling_error(int first, int second)
{
	return weight(second) > weight(first) ? second : first;
}
