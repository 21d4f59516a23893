/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_TASK_H
#define TOOLS_UTIL_TASK_H

#include <sys/types.h>

/* What a process or a thread is called in its own PID namespace; @id itself if it is gone. */
pid_t task_inner_id(pid_t id);

/* When it started, by the wall clock; 0 if it is gone. */
time_t task_start_time(pid_t id);

#endif
