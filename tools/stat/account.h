/* SPDX-License-Identifier: MIT */
/* The account that the kernel keeps of one task, which anyone may read. */
#ifndef TOOLS_STAT_ACCOUNT_H
#define TOOLS_STAT_ACCOUNT_H

#include "lib/counter/plan.h"

#include <sys/types.h>

/* Indexed by kind of event. Time is under PERCALL_EVENT_TASK_CLOCK alone, and switches in two. */
struct account {
	uint64_t counts[PERCALL_EVENT_KINDS];
};

/*
 * Brings time and the @kinds, a bit for each, up to date in @account, which starts zeroed. Leaves
 * it alone if the task has gone. A task that has not run since costs one small read.
 */
void account_update(struct account *account, pid_t tid, unsigned int kinds);

/* The time on a CPU of a whole process, its ended threads included; 0 if that is unknown. */
uint64_t account_process_ns(pid_t pid);

#endif
