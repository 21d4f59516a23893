/* SPDX-License-Identifier: MIT */
/* A thread's own ticks: the machine's timer, less the time that the thread spent off the CPU. */
#ifndef PERCALL_TICKS_H
#define PERCALL_TICKS_H

#include "arch.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * struct percall_ticker - turns the timer into ticks, the same way for every source
 * @watch:	a word that the kernel changes when the thread has been off the CPU
 * @seen:	its value when @offset was worked out
 * @offset:	timer minus ticks
 * @last:	the timer at the latest read
 * @gap:	a longer wait between two reads, or a step back, puts @offset in doubt
 */
struct percall_ticker {
	const volatile uint32_t *watch;
	uint32_t seen;
	uint32_t padding;
	uint64_t offset;
	uint64_t last;
	uint64_t gap;
};

/* One moment. Over an interval, the growth of @timer less that of @ticks was spent off the CPU. */
struct percall_time {
	uint64_t ticks;
	uint64_t timer;
};

/* Brings @ticker up to date. Its own cost falls before the moment if @entering, else after. */
struct percall_time percall_ticker_sync(struct percall_ticker *ticker, int entering);

/* Gives the moment for @timer, which the caller has just read, unless it takes a sync: then 0. */
PERCALL_INLINE int percall_ticker_try(struct percall_ticker *ticker, uint64_t timer,
				      struct percall_time *now)
{
	now->ticks = timer - ticker->offset;
	now->timer = timer;

	/* Checked last: a signal handler that has changed @offset has moved @last past @timer. */
	percall_barrier();
	if (__builtin_expect(*ticker->watch != ticker->seen || timer - ticker->last > ticker->gap,
			     0))
		return 0;
	ticker->last = timer;
	return 1;
}

/* The same, with the sync if need be. Ticks never go back. */
PERCALL_INLINE struct percall_time percall_ticker_at(struct percall_ticker *ticker, uint64_t timer,
						     int entering)
{
	struct percall_time now;

	return percall_ticker_try(ticker, timer, &now) ? now
						       : percall_ticker_sync(ticker, entering);
}

#ifdef __cplusplus
}
#endif

#endif
