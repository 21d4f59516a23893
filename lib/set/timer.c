// SPDX-License-Identifier: MIT
/* Measures the machine's timer. */
#include "lib/counter/sys.h"
#include "lib/set/machine.h"

#include <percall.h>
#include <time.h>

#ifdef __x86_64__

#define CPUID_FEATURES 1
#define CPUID_FEATURES_ECX_HYPERVISOR (1U << 31)
#define CPUID_POWER 0x80000007
#define CPUID_POWER_EDX_INVARIANT_TSC (1U << 8)

/* Hypervisors hide the flag so that guests may migrate, and keep the rate constant themselves. */
bool percall_timer_is_steady(void)
{
	static int known; /* CPUID is slow in a guest */
	int verdict = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (!verdict) {
		bool steady = percall_cpuid(CPUID_POWER).edx & CPUID_POWER_EDX_INVARIANT_TSC ||
			      percall_cpuid(CPUID_FEATURES).ecx & CPUID_FEATURES_ECX_HYPERVISOR;

		verdict = steady ? 1 : -1;
		__atomic_store_n(&known, verdict, __ATOMIC_RELAXED);
	}
	return verdict > 0;
}

/*
 * A second of sleep is taken out of a thread's ticks at this rate, so it has to be good to a few
 * parts in a million. The mean of many readings gets there within a millisecond.
 */
#define READINGS 128
#define SPAN_NS 1000000

struct moment {
	double timer;
	double ns;
};

static uint64_t raw_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * PERCALL_NS_PER_SECOND + now.tv_nsec;
}

/* One moment on both clocks, counted from @timer_base and @ns_base. */
static struct moment find_moment(uint64_t timer_base, uint64_t ns_base)
{
	uint64_t before[READINGS], width[READINGS], ns[READINGS], narrowest = UINT64_MAX;
	struct moment sum = {};
	int used = 0;

	for (int i = 0; i < READINGS; i++) {
		before[i] = percall_timer_enter();
		ns[i] = raw_ns();
		width[i] = percall_timer_exit() - before[i];
		if (width[i] < narrowest)
			narrowest = width[i];
	}
	for (int i = 0; i < READINGS; i++) {
		if (width[i] > narrowest + narrowest / 2)
			continue;
		sum.timer += (double)(int64_t)(before[i] - timer_base) + (double)width[i] / 2;
		sum.ns += (double)(ns[i] - ns_base);
		used++;
	}
	return (struct moment){ .timer = sum.timer / used, .ns = sum.ns / used };
}

static uint64_t measure_rate(void)
{
	uint64_t timer_base = percall_timer(), ns_base = raw_ns();
	struct moment start = find_moment(timer_base, ns_base), end;
	struct timespec span = { .tv_nsec = SPAN_NS };

	while (percall_syscall(SYS_nanosleep, &span, &span) == -EINTR)
		;
	end = find_moment(timer_base, ns_base);
	return (end.timer - start.timer) / (end.ns - start.ns) * PERCALL_NS_PER_SECOND;
}

#else

bool percall_timer_is_steady(void)
{
	return true;
}

static uint64_t measure_rate(void)
{
	uint64_t hz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz;
}

#endif

uint64_t percall_tick_hz(void)
{
	static uint64_t known;
	uint64_t hz = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (!hz) {
		hz = percall_timer_is_steady() ? measure_rate() : PERCALL_NS_PER_SECOND;
		__atomic_store_n(&known, hz, __ATOMIC_RELAXED);
	}
	return hz;
}

#define LONGEST_INTERVAL 512
#define WIDEST_CLUSTER 4

/*
 * Times delays of every length. If the timer moves in steps, the lengths that it reports form
 * narrow clusters a step apart; narrow rather than single, as a step need not be a whole number.
 */
uint32_t percall_timer_step(void)
{
	unsigned int votes[LONGEST_INTERVAL] = {}, step = 1, start = 0, width = 0;
	bool seen[LONGEST_INTERVAL] = {};

	for (unsigned int i = 0; i < 4096; i++) {
		uint64_t interval = percall_timer_enter();

		for (unsigned int spin = i % 400; spin; spin--)
			__asm__ volatile("" : "+r"(spin));
		interval = percall_timer_exit() - interval;
		if (interval < LONGEST_INTERVAL)
			seen[interval] = true;
	}
	for (unsigned int i = 1; i < LONGEST_INTERVAL; i++) {
		width = seen[i] ? width + 1 : 0;
		if (width > WIDEST_CLUSTER)
			return 1;
		if (width != 1)
			continue;
		if (start && ++votes[i - start] > votes[step])
			step = i - start;
		start = i;
	}
	return step;
}
