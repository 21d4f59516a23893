/* SPDX-License-Identifier: MIT */
/* Successive snapshots as Prometheus metrics, for a bounded number of functions. */
#ifndef TOOLS_SERVE_METRICS_H
#define TOOLS_SERVE_METRICS_H

#include "tools/profile/profile.h"

#include <stdio.h>

struct metrics;

/* Exports the @limit costliest functions of those that match @patterns, which may be NULL. */
struct metrics *metrics_new(uint32_t limit, char *const *patterns);
void metrics_free(struct metrics *metrics);

/* Writes the text format. No counter is ever less than it was the time before. */
void metrics_write(struct metrics *metrics, const struct profile *snapshot, FILE *out);

#endif
