/* SPDX-License-Identifier: MIT */
/* Checks of the counters against work whose counts are known, through the public interface. */
#ifndef TOOLS_DOCTOR_SELFTEST_H
#define TOOLS_DOCTOR_SELFTEST_H

#include <stdbool.h>

struct percall_set;

/* A check passes if @observed is from @low to @high, and @err is 0. */
struct finding {
	double observed;
	double low;
	double high;
	int err;
};

/* @run gets a set of the one @event. */
struct selftest {
	const char *event;
	const char *about;
	struct finding (*run)(struct percall_set *set);
};

/* Ends with a NULL event. */
extern const struct selftest selftests[];

/*
 * Runs @test on the source that $PERCALL_SOURCE names, again if noise may have spoiled it. Returns
 * whether it passed; *@opened tells a failure from an event that cannot be counted.
 */
bool selftest_run(const struct selftest *test, struct finding *finding, bool *opened);

/* What PERCALL_READ of @events costs, in ns, and whether it is a system call; or -errno. */
double selftest_read_ns(const char *events, bool *by_syscall);

/* The same for clock_gettime(CLOCK_THREAD_CPUTIME_ID). */
double selftest_cpu_clock_ns(void);

#endif
