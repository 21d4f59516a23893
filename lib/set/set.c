// SPDX-License-Identifier: MIT
/*
 * The sets of percall.h. Stopping and resetting are arithmetic on the counts, so they work the same
 * with every source and need no system call.
 */
#include "lib/set/choose.h"
#include "lib/set/names.h"

#include <linux/perf_event.h>
#include <percall.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/**
 * struct set - lives in pages of its own, which the kernel wipes in a forked child
 * @owner:	percall_thread() of the thread that opened it
 * @frozen:	reads give @held; so it is while stopped, and while @counters are being replaced
 * @stopped:	by the user
 * @lost:	@held is not to be trusted, since a counter was evicted before the stop
 * @wanted:	the events as the user asked for them
 * @plan:	the same, as @counters count them
 */
struct set {
	struct percall_set head;
	struct percall_counters counters;
	uintptr_t owner;
	bool frozen;
	bool stopped;
	bool lost;
	uint64_t held[PERCALL_MAX_EVENTS];
	struct percall_plan wanted;
	struct percall_plan plan;
};

static int check_owner(const struct set *set)
{
	if (!set)
		return -EINVAL;
	if (!set->owner)
		return -ESTALE;
	return set->owner == percall_thread() ? 0 : -EPERM;
}

static int read_counters(struct set *set, uint64_t *values)
{
	uint64_t timer;

	if (!set->counters.plan)
		return -ENODATA;
	return percall_counters_read(&set->counters, values, &timer);
}

int percall_read(struct percall_set *head, uint64_t *values, size_t capacity)
{
	struct set *set = (struct set *)head;
	int err = check_owner(set);

	if (err)
		return err;
	if (capacity < head->count)
		return -EOVERFLOW;
	if (head->readers[PERCALL_BY_MODULE][0] &&
	    percall_snapshot(head, PERCALL_BY_MODULE, 0, values))
		return 0;
	if (head->readers[PERCALL_BY_PERF][0] && percall_snapshot(head, PERCALL_BY_PERF, 0, values))
		return 0;
	if (set->frozen) {
		memcpy(values, set->held, head->count * sizeof(*values));
		return set->lost ? -ENODATA : 0;
	}
	err = read_counters(set, values);
	for (size_t i = 0; !err && i < head->count; i++)
		values[i] -= head->bias[i];
	return err;
}

static void admit(struct set *set, enum percall_way way)
{
	set->head.readers[way][0] = set->owner;
	if (set->head.count <= PERCALL_UNROLLED)
		set->head.readers[way][set->head.count] = set->owner;
}

/* Opens the inline way of reading that suits the set, if any does. */
static void publish(struct set *set)
{
	const struct percall_source_state *state = &set->counters.state;
	struct percall_set *head = &set->head;

	head->ticker = &set->counters.ticker;
	head->page = (const struct percall_page *)state->module.page;
	head->perf = set->counters.state.perf.counters;
	percall_barrier();
	if (set->plan.source == PERCALL_SOURCE_MODULE && !state->module.in_ns)
		admit(set, PERCALL_BY_MODULE);
	else if (set->plan.source == PERCALL_SOURCE_PERF && !state->software &&
		 !state->by_syscall && !state->hybrid)
		admit(set, PERCALL_BY_PERF);
	if (head->count == 1 && set->plan.events[0].kind == PERCALL_EVENT_TICKS)
		head->ticks_reader = set->owner;
}

static void freeze(struct set *set)
{
	struct percall_set *head = &set->head;

	if (set->frozen)
		return;
	set->lost = percall_read(head, set->held, head->count);
	percall_barrier();
	set->frozen = true;
	memset(head->readers, 0, sizeof(head->readers));
	head->ticks_reader = 0;
	percall_barrier();
}

/* Lets the counts run on from @set->held, unless the user has stopped them. */
static int thaw(struct set *set)
{
	uint64_t now[PERCALL_MAX_EVENTS];

	if (set->stopped)
		return 0;
	if (set->lost || read_counters(set, now)) {
		set->lost = true;
		return -ENODATA;
	}
	for (size_t i = 0; i < set->head.count; i++)
		set->head.bias[i] = now[i] - set->held[i];
	percall_barrier();
	set->frozen = false;
	publish(set);
	return 0;
}

static int try_source(struct set *set, const struct percall_plan *wanted,
		      enum percall_source_id source)
{
	set->plan = *wanted;
	for (unsigned int i = 0; set->stopped && i < wanted->count; i++)
		set->plan.events[i].period = 0;
	percall_plan_adapt(&set->plan, source);
	return percall_plan_try(&set->plan, &set->counters);
}

/* Replaces the counters of a frozen set. The old ones go first, or the new might not fit. */
static int reopen(struct set *set, const struct percall_plan *wanted)
{
	int telling = 0;

	percall_counters_close(&set->counters);
	if (wanted->forced)
		return try_source(set, wanted, wanted->source);
	for (int source = 0; source < PERCALL_SOURCES; source++) {
		int err = try_source(set, wanted, source);

		if (!err)
			return 0;
		telling = percall_telling_error(telling, err);
	}
	return telling;
}

/* Makes a frozen set count @wanted, or else what it counted before. */
static int replace(struct set *set, const struct percall_plan *wanted)
{
	int err = reopen(set, wanted);

	if (!err)
		set->wanted = *wanted;
	else if (set->wanted.count && reopen(set, &set->wanted))
		set->lost = true;
	return err;
}

static int parse(const char *list, struct percall_plan *plan)
{
	const char *forced = secure_getenv("PERCALL_SOURCE");
	char name[PERCALL_EVENT_NAME_SIZE];
	int result;

	*plan = (struct percall_plan){ .events_only = true };
	if (!list)
		return -EINVAL;
	while ((result = percall_next_name(&list, name)) > 0) {
		if (plan->count == PERCALL_MAX_EVENTS)
			return -E2BIG;
		result = percall_event_encode(name, false, &plan->events[plan->count++]);
		if (result)
			return result;
	}
	if (result || !plan->count)
		return result ?: -EINVAL;
	if (forced && *forced) {
		result = percall_source_by_name(forced);
		if (result < 0)
			return result;
		plan->source = result;
		plan->forced = true;
	}
	return percall_plan_prepare(plan);
}

static void clear(struct set *set)
{
	memset(set->held, 0, sizeof(set->held));
	set->lost = false;
}

int percall_change(struct percall_set *head, const char *events)
{
	struct set *set = (struct set *)head;
	struct percall_plan wanted;
	int err = check_owner(set), thawed;

	err = err ?: parse(events, &wanted);
	if (err)
		return err;
	freeze(set);
	err = replace(set, &wanted);
	if (!err) {
		head->count = wanted.count;
		clear(set);
	}
	thawed = thaw(set);
	return err ?: thawed;
}

int percall_open(struct percall_set **head, const char *events)
{
	struct set *set;
	int err;

	if (!head)
		return -EINVAL;
	*head = NULL;
	set = mmap(NULL, sizeof(*set), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (set == MAP_FAILED)
		return -errno;
	set->owner = percall_thread();
	set->frozen = true;
	err = madvise(set, sizeof(*set), MADV_WIPEONFORK) ? -errno
							  : percall_change(&set->head, events);
	if (err)
		percall_close(&set->head);
	else
		*head = &set->head;
	return err;
}

void percall_close(struct percall_set *head)
{
	struct set *set = (struct set *)head;

	if (!set)
		return;
	percall_counters_close(&set->counters);
	munmap(set, sizeof(*set));
}

static bool sends_signals(const struct set *set)
{
	for (unsigned int i = 0; i < set->wanted.count; i++)
		if (set->wanted.events[i].period)
			return true;
	return false;
}

static int set_stopped(struct set *set, bool stopped)
{
	int err = check_owner(set);

	if (err)
		return err;
	if (set->stopped != stopped) {
		freeze(set);
		set->stopped = stopped;
		err = sends_signals(set) ? reopen(set, &set->wanted) : 0;
		set->lost |= err != 0;
		thaw(set);
	}
	return err ?: set->lost ? -ENODATA : 0;
}

int percall_stop(struct percall_set *head)
{
	return set_stopped((struct set *)head, true);
}

int percall_start(struct percall_set *head)
{
	return set_stopped((struct set *)head, false);
}

int percall_reset(struct percall_set *head)
{
	struct set *set = (struct set *)head;
	int err = check_owner(set);

	if (err)
		return err;
	freeze(set);
	err = set->lost ? reopen(set, &set->wanted) : 0;
	if (err)
		return err;
	clear(set);
	return thaw(set);
}

int percall_overflow(struct percall_set *head, unsigned int index, uint64_t period, int signo)
{
	struct set *set = (struct set *)head;
	int err = check_owner(set), thawed;
	struct percall_event *event;
	struct percall_plan wanted;

	if (err)
		return err;
	if (index >= head->count)
		return -EINVAL;
	wanted = set->wanted;
	event = &wanted.events[index];
	if (period && event->type == PERCALL_NO_PERF_TYPE)
		return -EOPNOTSUPP;
	if (period && (signo < 1 || signo >= NSIG || period > INT64_MAX ||
		       (period < PERCALL_MIN_PERIOD && event->type != PERF_TYPE_SOFTWARE &&
			event->type != PERF_TYPE_TRACEPOINT)))
		return -ERANGE;
	event->period = period;
	event->signal = signo;

	freeze(set);
	err = replace(set, &wanted);
	thawed = thaw(set);
	return err ?: thawed;
}

const char *percall_source(const struct percall_set *head)
{
	const struct set *set = (const struct set *)head;

	return set && set->counters.plan ? percall_source_name(set->counters.source) : "none";
}

int percall_reads_by_syscall(const struct percall_set *head)
{
	return head && ((const struct set *)head)->counters.state.by_syscall;
}
