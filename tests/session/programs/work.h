/* SPDX-License-Identifier: MIT */
/* Functions that are called a known number of times. */
#ifndef TESTS_SESSION_PROGRAMS_WORK_H
#define TESTS_SESSION_PROGRAMS_WORK_H

static volatile unsigned long sink;

/* The line number keeps the compiler from merging two of them. */
#define WORK(name)                                       \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		sink = sink * 3 + __LINE__;              \
	}

#define REPEAT(times, function)              \
	for (int i_ = 0; i_ < (times); i_++) \
	function()

#endif
