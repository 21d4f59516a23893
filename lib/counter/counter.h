/* SPDX-License-Identifier: MIT */
/*
 * One thread's counters. Every call here is safe in a probe, a signal handler or the program's
 * malloc: it uses no libc function, lock, TLS or vector register, and leaves errno alone. Reads
 * may interrupt each other, but must not interrupt an open, a close or a change of turn.
 * Only the thread that opened the counters may read them; any thread may close them.
 */
#ifndef LIB_COUNTER_COUNTER_H
#define LIB_COUNTER_COUNTER_H

#include "lib/counter/plan.h"
#include "lib/counter/state.h"

#include <percall/ticks.h>

#pragma GCC visibility push(hidden)

enum percall_cause {
	PERCALL_CAUSE_PREEMPTED,
	PERCALL_CAUSE_FAULT,
	PERCALL_CAUSE_INTERRUPT,
	PERCALL_CAUSES
};

/**
 * struct percall_counters - must not move while it is open
 * @ticker:	first, so that a ticks-only read touches one cache line
 * @causes:	see percall_disturbance()
 * @plan:	the caller's, which must stay mapped and unchanged
 * @source:	the one that this thread got, which may be worse than the plan's
 * @turn:	the current one
 * @counted:	a bit for each event that this thread is counting in this turn
 * @missing:	a bit for each event that belongs in this turn, and that this thread cannot have
 * @knowable:	a bit for each enum percall_cause that this thread can detect
 * @error:	why @source is not the plan's or @missing is not 0, as -errno; else 0
 * @state:	the sources' own
 */
struct percall_counters {
	struct percall_ticker ticker;
	const volatile uint32_t *causes[PERCALL_CAUSES];
	const struct percall_plan *plan;
	uint8_t source;
	uint8_t turn;
	uint8_t knowable;
	uint16_t counted;
	uint16_t missing;
	int error;
	struct percall_source_state state;
};

/*
 * Opens turn 0 for this thread, falling back as far as "clock", so ticks always work. Returns
 * @counters->error. No descriptor stays open, unless an event can only be read by system call.
 */
int percall_counters_open(struct percall_counters *counters, const struct percall_plan *plan);
void percall_counters_close(struct percall_counters *counters);

/* The same with no fallback: returns 0, or -errno with nothing left open. */
int percall_counters_try(struct percall_counters *counters, const struct percall_plan *plan);

/*
 * Moves to @turn, at the cost of some tens of microseconds, and returns @counters->error. Events
 * of PERCALL_EVERY_TURN run on; the others may only be compared within one stay in a turn.
 */
int percall_counters_turn(struct percall_counters *counters, unsigned int turn);

/*
 * One snapshot, unfenced: @values[i] for each event i in @counters->counted, and the timer in
 * *@timer. The other values are left alone. It counts the same instructions at every call,
 * unless a switch falls inside it.
 * Returns 0, or -ENODATA when a hardware counter was taken away: then only ticks and *@timer are
 * good, until percall_counters_turn() gets the counters back.
 */
int percall_counters_read(struct percall_counters *counters, uint64_t *values, uint64_t *timer);

/*
 * For a read that a forked child is in the middle of. These map empty pages where the parent has
 * those of @counters, or a perf ring with one page of data.
 */
void percall_counters_stand_in(const struct percall_counters *counters);
void percall_stand_in_ring(const volatile void *place);

#pragma GCC visibility pop

/*
 * Ticks alone; they agree with event 0 of percall_counters_read(). To place the fence yourself,
 * use percall_ticker_at(). The timer, unlike ticks, may step back on a faulty machine, and under
 * @plan->no_timer it is in ns and cannot be compared with percall_timer().
 */
PERCALL_INLINE struct percall_time percall_ticks_enter(struct percall_counters *counters)
{
	struct percall_time now = percall_ticker_at(&counters->ticker, percall_timer(), 1);

	percall_fence();
	return now;
}

PERCALL_INLINE struct percall_time percall_ticks_exit(struct percall_counters *counters)
{
	return percall_ticker_at(&counters->ticker, percall_timer_exit(), 0);
}

/*
 * A number that changes whenever @cause strikes this thread, and never for a cause that is not
 * knowable. Compare for equality only. It covers everything up to the latest read of ticks.
 */
PERCALL_INLINE uint32_t percall_disturbance(const struct percall_counters *counters,
					    enum percall_cause cause)
{
	return *counters->causes[cause];
}

#endif
