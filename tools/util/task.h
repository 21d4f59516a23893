/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_TASK_H
#define TOOLS_UTIL_TASK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What a process or a thread is called in its own PID namespace; @id itself if it is gone. */
pid_t task_inner_id(pid_t id);

/* When it started, by the wall clock; 0 if it is gone. */
time_t task_start_time(pid_t id);

/* Where a thread is blocked. False if it runs; or, with errno set, if that cannot be read. */
bool task_blocked_at(pid_t pid, pid_t tid, uint64_t *sp, uint64_t *pc);

/* Reads its memory, up to the first hole. Returns how many bytes. */
size_t task_read(pid_t id, uint64_t address, void *bytes, size_t size);

/* Starts a thread of the tool's own that leaves all signals to the main one. */
GThread *task_start_thread(const char *name, GThreadFunc function, void *data, GError **error);

#endif
