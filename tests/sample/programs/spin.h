/* SPDX-License-Identifier: MIT */
/* Work that is measured in CPU time, so that a loaded machine gives the same profile. */
#ifndef SPIN_H
#define SPIN_H

#include <time.h>

/* Not inlined, cloned or left by a tail call, so it is on the stack under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* A hypervisor's pauses can pass for CPU time, so no one round counts for much. */
static inline double round_ms(double *last)
{
	double now = cpu_ms(), round = now - *last;

	*last = now;
	return round < 2 ? round : 2;
}

#define FOR_CPU_MS(ms) for (double left = (ms), last = cpu_ms(); left > 0; left -= round_ms(&last))

static inline __attribute__((always_inline)) void spin(double ms)
{
	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < 300000; i++)
			__asm__ volatile("");
	}
}

#endif
