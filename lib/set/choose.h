/* SPDX-License-Identifier: MIT */
/* Fits a plan to this machine, for percall_open() and for the tool. */
#ifndef LIB_SET_CHOOSE_H
#define LIB_SET_CHOOSE_H

#include "lib/counter/counter.h"

#pragma GCC visibility push(hidden)

/* The source that @name names, in any case and with any spaces around it; or -EINVAL. */
int percall_source_by_name(const char *name);

/*
 * Given a plan's events, fills in what it says of the timer's rate and of the cores. Returns 0, or
 * -EXDEV for an event of one type of core in a thread that may also run on another.
 */
int percall_plan_prepare(struct percall_plan *plan);

/* Sets @plan's source, and encodes its events in the way that this source counts them. */
void percall_plan_adapt(struct percall_plan *plan, enum percall_source_id source);

/* percall_counters_try(), which also gives -EIO for counters that open but do not move. */
int percall_plan_try(const struct percall_plan *plan, struct percall_counters *counters);

/* Of the errors of two sources, the one that tells the user more; the first if they tie. */
int percall_telling_error(int first, int second);

#pragma GCC visibility pop

#endif
