/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SAMPLE_BLOCKED_H
#define TOOLS_SAMPLE_BLOCKED_H

#include "tools/sample/sampler.h"

struct blocked_source;

/* Starts a thread that samples the blocked threads of each process that @sampler knows. */
struct blocked_source *blocked_source_new(struct sampler *sampler, GError **error);

void blocked_source_drain(struct blocked_source *source);

/* Stops, drains, and frees. */
void blocked_source_close(struct blocked_source *source);

#endif
