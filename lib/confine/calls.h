/* SPDX-License-Identifier: MIT */
/* The system calls that libpercall makes, and what a seccomp filter would do about them. */
#ifndef LIB_CONFINE_CALLS_H
#define LIB_CONFINE_CALLS_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

enum percall_caller {
	PERCALL_FOR_PROBES = 1 << 0,
	PERCALL_FOR_PERF = 1 << 1,
	PERCALL_FOR_TIMERS = 1 << 2,
	PERCALL_FOR_LINK = 1 << 3,
};

/*
 * The name of a call of any of these @callers that @filter kills for; or NULL. A filter that only
 * makes one fail does no harm.
 */
const char *percall_fatal_call(const struct sock_filter *filter, size_t length,
			       unsigned int callers);

/* Whether @filter lets system call @number through. */
bool percall_call_is_allowed(const struct sock_filter *filter, size_t length, int number);

#endif
