// SPDX-License-Identifier: MIT
/*
 * The source that needs nothing. Reads that follow each other closely leave no room for a sleep or
 * a rival; after a longer gap, the kernel's CPU clock says how much of it was this thread's.
 */
#include "lib/counter/source.h"

#include <sys/resource.h>
#include <time.h>

#define GAP_NS 20000
/* Less than this is the jitter of the comparison; a switch there and back takes longer. */
#define SHORTEST_SWITCH_NS 1000

static uint64_t lag(const struct percall_counters *counters, uint64_t timer)
{
	return timer - percall_scale(percall_clock_ns(CLOCK_THREAD_CPUTIME_ID),
				     counters->state.ticks_per_ns);
}

static void count_preemptions(struct percall_counters *counters)
{
	struct rusage usage;

	if (counters->knowable && !percall_syscall(SYS_getrusage, RUSAGE_THREAD, &usage))
		counters->state.clock.preemptions = usage.ru_nivcsw;
}

static struct percall_time settle_without_timer(struct percall_counters *counters)
{
	struct percall_time now;

	now.ticks = percall_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	now.timer = percall_clock_ns(CLOCK_MONOTONIC_RAW);
	count_preemptions(counters);
	return now;
}

/*
 * A rival tends to get in at the return from a system call, and a tracer always does. That time is
 * known not to be the program's; left in, it would be a gap for the next read, and so on for ever.
 */
static void skip_own_delay(struct percall_counters *counters, uint64_t since)
{
	struct percall_ticker *ticker = &counters->ticker;
	struct percall_ticker before = *ticker;
	int64_t delay = percall_timer() - since;

	if (delay < (int64_t)ticker->gap / 2 || ticker->last != since)
		return;
	counters->state.clock.lag += delay;
	percall_ticker_correct(ticker, &before, since + delay, delay);
}

static struct percall_time clock_settle(struct percall_counters *counters)
{
	struct percall_clock_state *clock = &counters->state.clock;
	struct percall_ticker before = counters->ticker;
	uint64_t old_lag, new_lag, timer;
	struct percall_time now;
	int64_t off;

	if (counters->plan->no_timer)
		return settle_without_timer(counters);

	percall_barrier();
	old_lag = clock->lag;
	timer = percall_timer();
	new_lag = lag(counters, timer);
	off = new_lag - old_lag;
	/* A signal handler that has read the ticks meanwhile has done the work. */
	if (counters->ticker.last != before.last)
		return (struct percall_time){ .ticks = counters->ticker.last -
						       counters->ticker.offset,
					      .timer = counters->ticker.last };
	clock->lag = new_lag;
	now = percall_ticker_correct(&counters->ticker, &before, timer, off);
	if (off > (int64_t)percall_scale(SHORTEST_SWITCH_NS, counters->state.ticks_per_ns))
		count_preemptions(counters);
	skip_own_delay(counters, timer);
	return now;
}

static int clock_open(struct percall_counters *counters)
{
	struct percall_source_state *state = &counters->state;

	counters->ticker.gap = percall_scale(GAP_NS, state->ticks_per_ns);
	counters->ticker.last = percall_timer();
	state->clock.lag = lag(counters, counters->ticker.last);
	/* The watched word stays 0, so this sends every read to the slow path. */
	counters->ticker.seen = counters->plan->no_timer;
	state->by_syscall = counters->plan->no_timer || state->kinds & PERCALL_USAGE_KINDS;
	if (!counters->plan->events_only) {
		counters->knowable = PERCALL_BIT(PERCALL_CAUSE_PREEMPTED);
		counters->causes[PERCALL_CAUSE_PREEMPTED] = &state->clock.preemptions;
		count_preemptions(counters);
	}
	return 0;
}

static int clock_read(struct percall_counters *counters, uint64_t *values, uint64_t *timer)
{
	struct percall_time now = percall_ticker_at(&counters->ticker, percall_timer(), 0);
	uint64_t counts[PERCALL_EVENT_KINDS];
	int err = 0;

	if (counters->state.kinds & PERCALL_USAGE_KINDS) {
		struct rusage usage = {};

		err = percall_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
		counts[PERCALL_EVENT_VOLUNTARY] = usage.ru_nvcsw;
		counts[PERCALL_EVENT_INVOLUNTARY] = usage.ru_nivcsw;
		counts[PERCALL_EVENT_SWITCHES] = usage.ru_nvcsw + usage.ru_nivcsw;
		counts[PERCALL_EVENT_FAULTS] = usage.ru_minflt + usage.ru_majflt;
	}
	percall_store_software(counters, now.ticks, counts, values);
	*timer = now.timer;
	return err;
}

const struct percall_source percall_clock_source = {
	.kinds = PERCALL_TIME_KINDS | PERCALL_USAGE_KINDS,
	.open = clock_open,
	.settle = clock_settle,
	.read = clock_read,
};
