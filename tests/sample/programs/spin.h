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

struct budget {
	clockid_t clock;
	double left, last, longest_round;
};

/*
 * Timer signals come only at ticks, which a thread on a crowded CPU can keep missing; so for those
 * the ticks are counted. Otherwise no one round counts for much, since a hypervisor's pauses can
 * pass for CPU time.
 */
static inline struct budget budget_of(double ms)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): only from a handler that raise() runs */
	if (getenv("SPIN_ON_TICKS"))
		return (struct budget){ TICK_CLOCK, ms, ms_on(TICK_CLOCK), 10 };
	return (struct budget){ CLOCK_THREAD_CPUTIME_ID, ms, ms_on(CLOCK_THREAD_CPUTIME_ID), 2 };
}

static inline int spend(struct budget *budget)
{
	double now = ms_on(budget->clock), round = now - budget->last;

	budget->last = now;
	budget->left -= round < budget->longest_round ? round : budget->longest_round;
	return budget->left > 0;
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
