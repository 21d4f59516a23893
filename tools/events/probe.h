/* SPDX-License-Identifier: MIT */
/* Tries events on this thread, to learn what the machine can do. */
#ifndef TOOLS_EVENTS_PROBE_H
#define TOOLS_EVENTS_PROBE_H

#include "lib/counter/plan.h"

/* A read that costs more than this, for each counter, goes through a hypervisor or the kernel. */
#define CHEAP_READ_NS 150

/* Whether @source can count those events of @plan that are in the mask @events at once: 0 or
 * -errno. */
int probe_events(const struct percall_plan *plan, unsigned int events,
		 enum percall_source_id source);

/* The same for a @list of names. */
int probe_names(const char *list, enum percall_source_id source);

/* The cost of reading the first turn of @plan, in ns; negative if it does not open. */
double probe_read_ns(const struct percall_plan *plan, bool *by_syscall);

#endif
