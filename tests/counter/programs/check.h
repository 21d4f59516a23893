/* SPDX-License-Identifier: MIT */
/* TAP for the programs that test the library on this machine and in the guest. */
#ifndef TESTS_COUNTER_CHECK_H
#define TESTS_COUNTER_CHECK_H

#include "tools/doctor/loop.h"

#include <percall.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Starts each line, to tell the machine and the source. */
static const char *label = "";

static inline bool between(const char *name, double observed, double low, double high)
{
	bool ok = observed >= low && observed <= high;

	printf("%sok - %s: %s\n", ok ? "" : "not ", label, name);
	if (!ok)
		printf("#   expected: %.0f to %.0f\n#   observed: %.0f\n", low, high, observed);
	fflush(stdout);
	return ok;
}

static inline bool is(const char *name, double observed, double expected)
{
	return between(name, observed, expected, expected);
}

static inline void must(int err, const char *what)
{
	if (!err)
		return;
	printf("not ok - %s: %s: %s\n", label, what, percall_strerror(err));
	exit(1);
}

static inline struct percall_set *open_set(const char *events)
{
	struct percall_set *set;

	must(percall_open(&set, events), events);
	return set;
}

/* Of a set with one event. */
static inline uint64_t count(struct percall_set *set)
{
	uint64_t value = 0;

	must(PERCALL_READ(set, &value), "read");
	return value;
}

static inline double clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus) ? -errno : 0, "affinity");
}

#endif
