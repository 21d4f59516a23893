/* SPDX-License-Identifier: MIT */
/* Work that is measured in CPU time, so that a loaded machine gives the same profile. */
#ifndef SPIN_H
#define SPIN_H

#include <stdlib.h>
#include <time.h>

#include "lib/sample/timer.h"

#pragma weak percall_link_request

/*
 * MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_PROF) in the kernel: the ticks that found this thread running.
 */
#define TICK_CLOCK (-4)

/* Not inlined, cloned or left by a tail call, so it is on the stack under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double ms_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

struct account {
	clockid_t clock;
	double left, last, longest_round;
};

struct budget {
	struct account cpu, ticks;
};

/*
 * No one round counts for much, since a hypervisor's pauses can pass for CPU time. Timer signals
 * come only at ticks, which a thread on a crowded CPU can keep missing; so for those the work goes
 * on until the ticks add up too.
 */
static inline struct budget budget_of(double ms)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): only from a handler that raise() runs */
	double ticks_ms = getenv("SPIN_ON_TICKS") ? ms : 0;

	return (struct budget){
		.cpu = { CLOCK_THREAD_CPUTIME_ID, ms, ms_on(CLOCK_THREAD_CPUTIME_ID), 2 },
		.ticks = { TICK_CLOCK, ticks_ms, ms_on(TICK_CLOCK), 10 },
	};
}

static inline int charge(struct account *account)
{
	double now, round;

	if (account->left <= 0)
		return 0;
	now = ms_on(account->clock);
	round = now - account->last;
	account->last = now;
	account->left -= round < account->longest_round ? round : account->longest_round;
	return account->left > 0;
}

static inline int spend(struct budget *budget)
{
	return charge(&budget->cpu) + charge(&budget->ticks);
}

#define FOR_CPU_MS(ms) for (struct budget budget = budget_of(ms); spend(&budget);)

/* Call before changing what the tool reads from the process, however far behind it is. */
static inline void wait_for_tool(void)
{
	if (percall_link_request)
		/* NOLINTNEXTLINE(bugprone-signal-handler): it makes system calls alone */
		percall_link_request(PERCALL_LINK_SAMPLE_FLUSH, NULL, NULL);
}

static inline __attribute__((always_inline)) void spin(double ms)
{
	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < 300000; i++)
			__asm__ volatile("");
	}
}

#endif
