/* SPDX-License-Identifier: MIT */
/* Joins timed calls and samples into one self cost for each path. */
#ifndef TOOLS_LIVE_ESTIMATE_H
#define TOOLS_LIVE_ESTIMATE_H

#include "tools/live/internal.h"

/**
 * struct estimate_row - one node at one moment
 * @measured:	ticks from while every call was timed
 * @timed:	the other ticks, by the timed calls, with their @variance
 * @sampled:	the same by the samples
 * @probes:	how many probes were taken off @timed at their calibrated cost
 * @self:	the result
 */
struct estimate_row {
	uint64_t calls, timed_calls, samples;
	double off_cpu;
	double measured, timed, variance, sampled, probes;
	struct profile_cost self;
};

/**
 * struct estimate - one tree
 * @rows:	as its nodes
 * @events:	for each node, the self cost in each slot but the first; or NULL
 * @ticks:	all that its threads have spent, of which @self is in the rows
 * @turn_counts: what each event counted in its turns, which lasted @turn_ticks
 */
struct estimate {
	const struct live_tree *tree;
	uint32_t count;
	struct estimate_row *rows;
	double *events;
	double ticks, self;
	double turn_counts[PERCALL_MAX_EVENTS], turn_ticks[PERCALL_MAX_EVENTS];
};

/* One for each of @live's trees. Also fills in each function's totals. */
struct estimate *estimates_make(struct live *live);
void estimates_free(const struct live *live, struct estimate *estimates);

/* The self cost of node @index in @event, which is not ticks. */
struct profile_cost estimate_event(const struct live *live, const struct estimate *estimate,
				   uint32_t index, unsigned int event);

/* The share of the process's ticks during which @event was counted. */
double estimate_coverage(const struct live *live, const struct estimate *estimates,
			 unsigned int event);

#endif
