/* SPDX-License-Identifier: MIT */
/*
 * A seccomp filter may kill a process for a system call that our library makes in it; systemd's
 * SystemCallFilter= does so for perf_event_open(). So the filters are read and tried out first.
 */
#ifndef TOOLS_INJECT_SECCOMP_H
#define TOOLS_INJECT_SECCOMP_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Fails if @pid could not survive libpercall, or if there is no telling. Otherwise says whether it
 * would survive perf_event_open() too.
 */
bool seccomp_check(pid_t pid, bool *perf_is_safe, GError **error);

#endif
