/* SPDX-License-Identifier: MIT */
/* Samples that the kernel takes, through perf_event_open(). */
#ifndef TOOLS_SAMPLE_PERF_H
#define TOOLS_SAMPLE_PERF_H

#include "lib/counter/plan.h"
#include "tools/sample/rings.h"
#include "tools/sample/sampler.h"

enum perf_target {
	PERF_NEXT_PROGRAM, /* what a process will exec, and its descendants */
	PERF_RUNNING,	   /* a process's threads, and what they start from now on */
	PERF_MACHINE,
};

/* One open event. @origin is the thread that it was opened for. */
struct perf_counter {
	uint64_t id;
	int fd;
	uint32_t event;
	pid_t origin;
};

/**
 * struct perf_source - see above
 * @plan:	the events; the first is ticks, which are sampled every @period_ns of CPU time
 * @counters:	by their ids
 * @ring_fds:	by CPU, the event that owns its ring; or -1
 * @lost:	by the kernel's records
 */
struct perf_source {
	struct sampler *sampler;
	const struct percall_plan *plan;
	unsigned int frequency_hz;
	uint64_t period_ns;
	enum perf_target target;
	GHashTable *counters;
	struct rings *rings;
	int cpu_count, *ring_fds;
	size_t ring_size;
	bool user_only, counts_lost;
	uint64_t lost, sampled_ns;
};

/* 0 if this user may sample their own processes, else the reason as an errno. */
int perf_refusal(void);

/* The kernel lowers this by itself where interrupts are slow. */
unsigned int perf_highest_hz(void);

struct perf_source *perf_source_new(struct sampler *sampler, const struct percall_plan *plan,
				    unsigned int frequency_hz, uint64_t period_ns);
bool perf_source_start(struct perf_source *source, enum perf_target target, pid_t pid,
		       GError **error);

/* Hands what has been recorded to the sampler. */
void perf_source_drain(struct perf_source *source);

/* Stops sampling, drains, and frees. */
void perf_source_close(struct perf_source *source);

#endif
