/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SAMPLE_BLOCKED_H
#define TOOLS_SAMPLE_BLOCKED_H

#include "tools/sample/sampler.h"

/* All zeros at first. */
struct blocked_source {
	uint64_t last_ns, due_ns;
	uint64_t work_ns; /* how long the last round took */
};

/* If it is due, takes a sample of each blocked thread in each process that @sampler knows. */
void blocked_poll(struct blocked_source *source, struct sampler *sampler);

/* Makes every process on the machine known to @sampler. */
void blocked_know_all(struct sampler *sampler);

#endif
