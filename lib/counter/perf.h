/* SPDX-License-Identifier: MIT */
/* What the two halves of the perf source share. */
#ifndef LIB_COUNTER_PERF_H
#define LIB_COUNTER_PERF_H

#include "lib/counter/source.h"

#include <linux/perf_event.h>

#pragma GCC visibility push(hidden)

/* Opens an event for this thread, in the group of @leader unless that is -1. */
int percall_perf_open(struct perf_event_attr *attr, int leader);

/* A mapping keeps its event alive without the descriptor. */
int percall_perf_map(int fd, size_t pages, const volatile struct perf_event_mmap_page **page);
void percall_perf_unmap(const volatile void *page, size_t pages);

int percall_rings_open(struct percall_counters *counters);
void percall_rings_close(struct percall_counters *counters);
struct percall_time percall_rings_settle(struct percall_counters *counters);
uint64_t percall_rings_faults(const struct percall_counters *counters);

#pragma GCC visibility pop

#endif
