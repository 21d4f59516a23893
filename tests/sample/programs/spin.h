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

struct budget {
	double left, last;
};

/* A hypervisor's pauses can pass for CPU time, so no one round counts for much. */
static inline int spend(struct budget *budget)
{
	double now = cpu_ms(), round = now - budget->last;

	budget->last = now;
	budget->left -= round < 2 ? round : 2;
	return budget->left > 0;
}

#define FOR_CPU_MS(ms) for (struct budget budget = { (ms), cpu_ms() }; spend(&budget);)

static inline __attribute__((always_inline)) void spin(double ms)
{
	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < 300000; i++)
			__asm__ volatile("");
	}
}

#endif
