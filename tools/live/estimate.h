/* SPDX-License-Identifier: MIT */
/* Joins timed calls and samples into one self cost for each path and event. */
#ifndef TOOLS_LIVE_ESTIMATE_H
#define TOOLS_LIVE_ESTIMATE_H

#include "tools/live/internal.h"

/**
 * struct estimate_row - one node at one moment
 * @probes:	how many untimed probes were taken off its costs at their calibrated price
 * @missed:	a bit for each event in whose turn its function never ran
 */
struct estimate_row {
	uint64_t calls, timed_calls, samples;
	double off_cpu;
	double probes;
	uint16_t missed;
};

/**
 * struct estimate_cell - one node's self cost in one slot
 * @measured:	from while every call was timed
 * @timed:	the rest by the timed calls, with its @variance
 * @sampled:	the same by the samples
 * @self:	the result, for a slot that is an event
 */
struct estimate_cell {
	double measured, timed, variance, sampled;
	struct profile_cost self;
};

/**
 * struct estimate - one tree
 * @rows:	as its nodes
 * @ticks:	all that its threads have spent, of which @self is in the cells
 * @turn_shares: how much of the tree ran while each event was counted, out of that for ticks
 */
struct estimate {
	const struct live_tree *tree;
	uint32_t count, slots;
	struct estimate_row *rows;
	struct estimate_cell *cells;
	double ticks, self;
	double turn_shares[PERCALL_MAX_EVENTS];
};

static inline struct estimate_cell *estimate_cells(const struct estimate *estimate, uint32_t node)
{
	return estimate->cells + (size_t)node * estimate->slots;
}

static inline const struct live_node *estimate_node(const struct estimate *estimate, uint32_t node)
{
	return &g_array_index(estimate->tree->nodes, struct live_node, node);
}

/* One for each of @live's trees. Leaves each function's totals as they are for ticks. */
struct estimate *estimates_make(struct live *live);
void estimates_free(const struct live *live, struct estimate *estimates);

/* sums.c: copies out what the tree of @estimate holds now, with no @self yet. */
void estimate_read(const struct live *live, struct estimate *estimate);

/* The share of the process's work during which @event was counted. */
double estimate_coverage(const struct live *live, const struct estimate *estimates,
			 unsigned int event);

#endif
