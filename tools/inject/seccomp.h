/* SPDX-License-Identifier: MIT */
/*
 * A seccomp filter may kill a process for a system call that our library makes in it; systemd's
 * SystemCallFilter= does so for perf_event_open(). So the filters are read and tried out first.
 */
#ifndef TOOLS_INJECT_SECCOMP_H
#define TOOLS_INJECT_SECCOMP_H

#include "lib/confine/calls.h"

#include <stdbool.h>
#include <sys/types.h>

/**
 * struct seccomp_verdict - what a process's filters would do
 * @unknown:	they could not be read, which takes root outside any container
 * @perf_is_fatal: they kill for perf_event_open(), or might
 * @fatal:	a system call of those asked about that they kill for, or NULL
 */
struct seccomp_verdict {
	bool unknown;
	bool perf_is_fatal;
	const char *fatal;
};

/* @callers is a set of enum percall_caller. */
struct seccomp_verdict seccomp_judge(pid_t pid, unsigned int callers);

#endif
