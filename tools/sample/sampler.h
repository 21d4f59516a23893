/* SPDX-License-Identifier: MIT */
/* Takes samples from any source, and makes profiles of them. */
#ifndef TOOLS_SAMPLE_SAMPLER_H
#define TOOLS_SAMPLE_SAMPLER_H

#include "tools/sample/fold.h"
#include "tools/sample/sample.h"

/**
 * struct sampler - see above
 * @names:	a profile with no paths, which holds the functions, the PC samples and the notes
 * @kernel:	made by a source that gives kernel frames
 * @events:	their names; the first is ticks
 * @leading:	the event whose samples are counted as "samples"
 * @batch:	counts the calls of sampler_begin_batch()
 * @completed:	how many stacks were too deep to be copied whole, and were read on afterwards
 * @completed_ns: when the latest was
 */
struct sampler {
	struct profile *names;
	struct tasks tasks;
	struct folder folder;
	struct unwinder *unwinder;
	struct kernel_symbols *kernel;
	struct chain chain;
	GStrv events;
	uint32_t event_count, leading;
	uint64_t batch, batch_ns, swept_ns, completed_ns;
	uint64_t taken, lost, broken, completed, bad_entries;
	bool saw_runtime;
};

/* Takes over @events. @max_paths may be 0. */
struct sampler *sampler_new(GStrv events, struct filter *filter, uint32_t max_paths);
void sampler_free(struct sampler *sampler);

/* Call before each round of samples. Those of one process must come in the order of their times. */
void sampler_begin_batch(struct sampler *sampler);
void sampler_add(struct sampler *sampler, const struct sample *sample);

/* Adds everything so far to @profile, whose tick_hz must be set. */
void sampler_export(struct sampler *sampler, struct profile *profile);

/* Reads what the JIT of @task has written, once in each batch. */
void sampler_read_jit(struct sampler *sampler, struct task *task, bool last);

#endif
