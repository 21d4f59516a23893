/* SPDX-License-Identifier: MIT */
/*
 * Many profiles of one program as one: the ranks of a job, or repeated runs. Processes become one,
 * and threads are pooled by name, so memory does not grow with the number of profiles. The result
 * is the same in any order and in any stages.
 */
#ifndef TOOLS_MERGE_MERGE_H
#define TOOLS_MERGE_MERGE_H

#include "tools/profile/profile.h"

struct merger;

/* Unless @tick_hz is 0, every profile is converted to that rate. */
struct merger *merger_new(uint64_t tick_hz);
void merger_free(struct merger *merger);

/* Changes @profile, which stays the caller's. @name is for messages. Threads may share @merger. */
bool merger_add(struct merger *merger, struct profile *profile, const char *name, GError **error);

/* A new profile. At least one must have been added. */
struct profile *merger_result(struct merger *merger);

#endif
