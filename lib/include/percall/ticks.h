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

/* Call it after loading @offset: a signal handler that changes that moves @last past @timer. */
PERCALL_INLINE int percall_ticker_in_doubt(const struct percall_ticker *ticker, uint64_t timer)
{
	percall_barrier();
	return *ticker->watch != ticker->seen || timer - ticker->last > ticker->gap;
}

/* The moment for @timer, which the caller has just read. Ticks never go back. */
PERCALL_INLINE struct percall_time percall_ticker_at(struct percall_ticker *ticker, uint64_t timer,
						     int entering)
{
	struct percall_time now = { timer - ticker->offset, timer };

	if (__builtin_expect(percall_ticker_in_doubt(ticker, timer), 0))
		return percall_ticker_sync(ticker, entering);
	ticker->last = timer;
	return now;
}

#ifdef __cplusplus
}
#endif

#endif
