/* SPDX-License-Identifier: MIT */
/* Test cases for the guest. Each runs in a process of its own, as root, with the module loaded. */
#ifndef TESTS_KMOD_CASE_H
#define TESTS_KMOD_CASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* What a case needs of the guest. The guests of "make test" meet every need between them. */
enum {
	PMU = 1 << 0,
	NO_PMU = 1 << 1,
	SMP = 1 << 2,
	HYBRID = 1 << 3,
	EXACT = 1 << 4, /* counters see no other CPU's instructions, however busy it is */
	ARM64 = 1 << 5,
	DEEP = 1 << 6, /* asked for with --deep */
	FAST = 1 << 7, /* not that: the case would crawl on the debug kernel, and show no more */
};

struct test_case {
	const char *name;
	unsigned int needs;
	void (*run)(void);
};

#define CASE(name, needs)                                                                     \
	static void name(void);                                                               \
	static const struct test_case name##_case = { #name, needs, name };                   \
	static const struct test_case *name##_entry __attribute__((used, section("cases"))) = \
		&name##_case;                                                                 \
	static void name(void)

/* How much longer than usual the stress cases run, and their seed. */
extern unsigned int scale;
extern uint64_t seed;

static inline void check_range(const char *file, int line, const char *what, int64_t seen,
			       int64_t low, int64_t high)
{
	if (seen >= low && seen <= high)
		return;
	dprintf(STDOUT_FILENO, "#   %s:%d: %s is %lld, expected %lld to %lld (errno: %m)\n", file,
		line, what, (long long)seen, (long long)low, (long long)high);
	_exit(1);
}

static inline void check_equal(const char *file, int line, const char *what, int64_t seen,
			       int64_t expected)
{
	check_range(file, line, what, seen, expected, expected);
}

#define BETWEEN(value, low, high) check_range(__FILE__, __LINE__, #value, value, low, high)
#define EQUAL(value, expected) check_equal(__FILE__, __LINE__, #value, value, expected)
#define CHECK(condition) check_equal(__FILE__, __LINE__, #condition, !!(condition), 1)
#define OK(call) check_range(__FILE__, __LINE__, #call, call, 0, INT64_MAX)
#define FAILS(call, error) \
	check_equal(__FILE__, __LINE__, "errno of " #call, (long)(call) == -1 ? errno : 0, error)

/* What this program does when a case executes it. */
int after_exec(int fd, bool setuid);

#endif
