/* SPDX-License-Identifier: MIT */
/*
 * Samples a Go program where perf is denied, by pausing its running threads with ptrace. No other
 * program is sampled so: a pause can cut a write to a pipe short, which Go always makes good, since
 * its runtime sends signals of its own.
 */
#ifndef TOOLS_SAMPLE_PAUSES_H
#define TOOLS_SAMPLE_PAUSES_H

#include "tools/sample/sampler.h"

struct pause_source;

/* CPU time from before now counts unless the process is @attached. */
struct pause_source *pause_source_new(struct sampler *sampler, pid_t pid, bool attached);
void pause_source_free(struct pause_source *source);

/* Samples each running thread that has run for a good part of @period_ns since its last sample. */
void pause_source_poll(struct pause_source *source, uint64_t period_ns);

#endif
