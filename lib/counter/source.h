/* SPDX-License-Identifier: MIT */
/* What each source of counts provides. Private to the counter layer. */
#ifndef LIB_COUNTER_SOURCE_H
#define LIB_COUNTER_SOURCE_H

#include "lib/counter/counter.h"
#include "lib/counter/sys.h"

#pragma GCC visibility push(hidden)

/* The counts that getrusage() has too. */
#define PERCALL_USAGE_KINDS                                                           \
	(PERCALL_BIT(PERCALL_EVENT_SWITCHES) | PERCALL_BIT(PERCALL_EVENT_VOLUNTARY) | \
	 PERCALL_BIT(PERCALL_EVENT_INVOLUNTARY) | PERCALL_BIT(PERCALL_EVENT_FAULTS))

/**
 * struct percall_source - the operations of one source; those that can fail return -errno
 * @kinds:	a bit for each enum percall_event_kind that it can count
 * @open:	sets up ticks, the causes and the events in state.software
 * @open_turn:	sets up the perf events in a mask, all of them or none
 * @close_turn:	harmless when there are none
 * @settle:	brings the ticker up to date
 * @read:	as percall_counters_read()
 */
struct percall_source {
	unsigned int kinds;
	int (*open)(struct percall_counters *counters);
	void (*close)(struct percall_counters *counters);
	int (*open_turn)(struct percall_counters *counters, unsigned int events);
	void (*close_turn)(struct percall_counters *counters);
	struct percall_time (*settle)(struct percall_counters *counters);
	int (*read)(struct percall_counters *counters, uint64_t *values, uint64_t *timer);
};

extern const struct percall_source percall_module_source, percall_perf_source, percall_clock_source;

/*
 * Takes @off ticks out of the time up to @timer, but never so many that ticks would go back.
 * @before is the ticker as it was before the source looked at its own state. A source stores that
 * state first and then calls this, so a signal handler in between can at worst lose one
 * correction, and never applies one twice.
 */
struct percall_time percall_ticker_correct(struct percall_ticker *ticker,
					   const struct percall_ticker *before, uint64_t timer,
					   int64_t off);

/* A hardware counter, unless *@sequence is no longer @expected; never faults on a hybrid CPU. */
bool percall_pmc_guarded(const volatile uint32_t *sequence, uint32_t expected, uint32_t number,
			 uint64_t *value);

/* Whether this thread can use percall_pmc_guarded(). */
bool percall_pmc_guard_works(void);

/* On how many types of core the perf events in the mask @events need a copy; 0 if one serves. */
unsigned int percall_core_types(const struct percall_plan *plan, unsigned int events);

/* The value of @clock, by system call. */
uint64_t percall_clock_ns(int clock);

/* Multiplies by a @rate that has 32 bits of fraction. */
static inline uint64_t percall_scale(uint64_t value, uint64_t rate)
{
	return (unsigned __int128)value * rate >> 32;
}

/* Removes the lowest bit from *@mask, and returns its number. */
static inline unsigned int percall_take_bit(unsigned int *mask)
{
	unsigned int bit = __builtin_ctz(*mask);

	*mask &= *mask - 1;
	return bit;
}

/* Puts @ticks, and the @counts of the other kinds, in the places of the events that want them. */
static inline void percall_store_software(const struct percall_counters *counters, uint64_t ticks,
					  uint64_t *counts, uint64_t *values)
{
	counts[PERCALL_EVENT_TICKS] = ticks;
	counts[PERCALL_EVENT_TASK_CLOCK] = percall_scale(ticks, counters->state.ns_per_tick);
	for (unsigned int left = counters->state.software; left;) {
		unsigned int i = percall_take_bit(&left);

		values[i] = counts[counters->state.kind_of[i]];
	}
}

#pragma GCC visibility pop

#endif
