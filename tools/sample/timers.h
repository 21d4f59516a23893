/* SPDX-License-Identifier: MIT */
/* Samples that a process takes of itself on timer signals, with lib/sample. */
#ifndef TOOLS_SAMPLE_TIMERS_H
#define TOOLS_SAMPLE_TIMERS_H

#include "tools/sample/sampler.h"

struct timer_source;

/* From the ring that process @pid sent as @fd; NULL if it is no such ring. */
struct timer_source *timer_source_new(struct sampler *sampler, pid_t pid, int fd,
				      uint64_t period_ns);

/* Loads libpercall into a running process, and starts its timers. */
struct timer_source *timer_source_attach(struct sampler *sampler, pid_t pid, uint64_t period_ns,
					 GError **error);

void timer_source_drain(struct timer_source *source);

/* Stops the timers, drains, and frees. */
void timer_source_close(struct timer_source *source);

/* The kernel looks at CPU-time timers only this often. */
unsigned int timer_highest_hz(void);

#endif
