// SPDX-License-Identifier: MIT
/*
 * Timed calls give a function's self time to within a few ticks for each probe around it, an error
 * that never averages out. Samples give it with an error that does. So each function takes the mean
 * of the two, weighted by their precision: long and rare functions come out as timed, short and hot
 * ones as sampled. Its paths then share that out, so none is negative and the tree adds up.
 */
#include "tools/live/estimate.h"

#include <math.h>

/* How far from its calibrated cost a probe usually is, and how far it can be. */
#define PROBE_DOUBT_NS 4
#define PROBE_WORST_NS 20

/* An error under this share is not worth trading for the samples' noise. */
#define GOOD_ENOUGH 0.02

/* With fewer timed calls, a path's mean is less sure than the weights that they were given. */
#define ENOUGH_CALLS 8

/* A path without a sample still cost something: so many samples' worth goes by calls. */
#define PRIOR_SAMPLES 2

static const struct live_node *node_of(const struct estimate *estimate, uint32_t index)
{
	return &g_array_index(estimate->tree->nodes, struct live_node, index);
}

static double *events_of(const struct live *live, const struct estimate *estimate, uint32_t index)
{
	return estimate->events + (size_t)index * live->slots;
}

/* The anchor was charged for calls that were timed as a subset. Hands their cost down. */
static void move_subset(const struct live *live, struct estimate *estimate, uint32_t index,
			const struct segment_figures *figures, double untimed)
{
	const struct live_node *node = node_of(estimate, index);
	struct estimate_row *to = &estimate->rows[node->context],
			    *from = &estimate->rows[node->parent];
	double count = figures->subset_calls, weight = figures->subset_weight;
	double squares = (double)figures->subset_squares * (1 << 2 * SEGMENT_SQUARE_SHIFT);
	double scale = 1, variance, ticks;

	if (count < 1 || weight < count)
		return;
	if (count >= ENOUGH_CALLS) {
		double mean = figures->sums[0].subset / weight;

		scale = untimed / weight;
		variance = untimed * untimed * MAX(squares / weight - mean * mean, 0) / count;
	} else {
		variance = squares * weight / count;
	}
	ticks = figures->sums[0].subset * scale;
	to->timed += ticks;
	from->timed -= ticks;
	if (to != from) {
		to->variance += variance;
		from->variance += variance;
	}
	for (uint32_t slot = 1; slot < live->slots; slot++) {
		events_of(live, estimate, node->context)[slot] +=
			figures->sums[slot].subset * scale;
		events_of(live, estimate, node->parent)[slot] -= figures->sums[slot].subset * scale;
	}
}

static void read_node(const struct live *live, struct estimate *estimate, uint32_t index)
{
	const struct live_node *node = node_of(estimate, index);
	const struct segment_node *shared = (const void *)(live->base + node->offset);
	const struct segment_figures *figures =
		live_at(live, READ_ONCE(shared->figures),
			sizeof(*figures) + live->slots * sizeof(*figures->sums));
	struct estimate_row *row = &estimate->rows[index];
	uint64_t whole = figures ? figures->whole_calls : 0;

	row->calls = READ_ONCE(shared->calls);
	whole = MIN(whole, row->calls);
	if (node->parent != PROFILE_NONE) {
		estimate->rows[node->context].probes += row->calls - whole;
		estimate->rows[node->parent].probes += row->calls - whole;
	}
	if (!figures)
		return;
	row->timed_calls = MIN(whole + figures->subset_calls, row->calls);
	row->samples = figures->samples;
	row->off_cpu = figures->off_cpu;
	row->measured = figures->sums[0].charged[0];
	row->timed += figures->sums[0].charged[1];
	row->sampled = figures->sums[0].sampled;
	for (uint32_t slot = 1; slot < live->slots; slot++)
		events_of(live, estimate, index)[slot] +=
			(double)figures->sums[slot].charged[0] + figures->sums[slot].charged[1];
	if (node->parent != PROFILE_NONE)
		move_subset(live, estimate, index, figures, row->calls - whole);
}

static uint32_t turn_slot(const struct live *live, unsigned int event)
{
	const struct percall_plan *plan = &live->settings.plan;

	return plan->events[event].turn == PERCALL_EVERY_TURN
		       ? 0
		       : plan->count + plan->events[event].turn;
}

static double all_turns(const struct live *live, const double *events)
{
	double sum = 0;

	for (uint32_t slot = live->settings.plan.count; slot < live->slots; slot++)
		sum += events[slot];
	return sum;
}

static void add_up_turns(const struct live *live, struct estimate *estimate)
{
	for (uint32_t i = 0; i < estimate->count; i++) {
		const double *events = events_of(live, estimate, i);

		estimate->turn_ticks[0] += all_turns(live, events);
		for (unsigned int event = 1; event < live->settings.plan.count; event++) {
			estimate->turn_counts[event] += events[event];
			estimate->turn_ticks[event] += events[turn_slot(live, event)];
		}
	}
}

static void read_tree(const struct live *live, struct estimate *estimate)
{
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);
	struct live_pending pending = live_pending(live, estimate->tree);
	uint32_t anchor = live_node_index(live, estimate->tree, shared->anchor);

	estimate->count = estimate->tree->nodes->len;
	estimate->rows = g_new0(struct estimate_row, estimate->count);
	if (live->slots > 1)
		estimate->events = g_new0(double, (size_t)estimate->count * live->slots);
	for (uint32_t i = 0; i < estimate->count; i++)
		read_node(live, estimate, i);
	if (live->settings.plan.turns > 1)
		add_up_turns(live, estimate);

	estimate->ticks = shared->ticks;
	/* What follows a process's last call is its teardown. */
	if (anchor != PROFILE_NONE && (anchor || !live->ended)) {
		estimate->rows[anchor].measured += pending.ticks;
		estimate->rows[anchor].off_cpu += pending.wall - pending.ticks;
		estimate->ticks += pending.ticks;
	}
}

static void add_to_functions(const struct live *live, struct estimate *estimate)
{
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);
	double period = shared->sample_period, probes = 0, doubt;

	for (uint32_t i = 0; i < estimate->count; i++)
		probes += estimate->rows[i].probes / 2;
	/* Where the samples show that probes cost more or less than was thought, doubt them more.
	 */
	doubt = PROBE_DOUBT_NS / live_ns(live, 1) +
		fabs((double)shared->sampled_probes - shared->untimed_cost) / MAX(probes, 1) / 2;

	for (uint32_t i = 0; i < estimate->count; i++) {
		struct live_totals *totals = &node_of(estimate, i)->function->totals;
		struct estimate_row *row = &estimate->rows[i];

		if (!period)
			row->sampled = row->timed;
		totals->calls += row->calls;
		totals->probes += row->probes;
		totals->doubt += row->probes * doubt;
		totals->measured += row->measured;
		totals->timed += row->timed;
		totals->sampled += row->sampled;
		totals->variance += row->variance;
		totals->period = MAX(totals->period, period);
		totals->user_samples |= shared->flags & TREE_USER_SAMPLES;
		totals->subset |= row->probes > 0;
	}
}

static void join_function(const struct live *live, struct live_totals *totals)
{
	double timed = totals->timed, sampled = totals->sampled, rest;
	double doubt = MAX(totals->doubt - GOOD_ENOUGH * timed, 0);
	double by_timing = doubt * doubt + totals->variance;
	double by_samples = MAX(sampled, totals->period) * totals->period;

	/* Samples that stop at the kernel's door miss time that the timed calls are sure of. */
	if (totals->user_samples &&
	    timed - sampled > totals->probes * PROBE_WORST_NS / live_ns(live, 1) +
				      3 * sqrt(totals->variance + by_samples))
		by_samples = 0;

	totals->trust = by_samples > 0 ? by_timing / (by_timing + by_samples) : 0;
	rest = timed + totals->trust * (sampled - timed);
	totals->self = MAX(totals->measured + rest, 0);
	totals->self_variance = totals->subset ? (1 - totals->trust) * by_timing : 0;
	if (totals->calls)
		totals->prior = totals->trust * PRIOR_SAMPLES * totals->period / totals->calls;
}

static double weight_of(const struct estimate *estimate, uint32_t index)
{
	const struct live_node *node = node_of(estimate, index);
	const struct live_totals *totals = &node->function->totals;
	const struct estimate_row *row = &estimate->rows[index];
	double own = row->measured + row->timed + totals->trust * (row->sampled - row->timed);

	return node->context == index ? MAX(own, 0) + totals->prior * row->calls : 0;
}

static void share_out(struct estimate *estimate)
{
	for (uint32_t i = 0; i < estimate->count; i++) {
		const struct live_totals *totals = &node_of(estimate, i)->function->totals;
		double share = totals->weights > 0 ? weight_of(estimate, i) / totals->weights : 0;

		estimate->rows[i].self.self = live_count(totals->self * share);
		estimate->rows[i].self.variance = totals->self_variance * share;
		estimate->self += estimate->rows[i].self.self;
	}
}

struct estimate *estimates_make(struct live *live)
{
	struct estimate *estimates = g_new0(struct estimate, live->trees->len);
	struct estimate *end = estimates + live->trees->len;
	struct live_function *function;
	GHashTableIter functions;

	live->outside = (struct live_function){ .index = PROFILE_NONE };
	g_hash_table_iter_init(&functions, live->functions);
	while (g_hash_table_iter_next(&functions, NULL, (void **)&function)) {
		function->totals = (struct live_totals){};
		function->index = PROFILE_NONE;
	}
	for (struct estimate *estimate = estimates; estimate < end; estimate++) {
		estimate->tree = live->trees->pdata[estimate - estimates];
		read_tree(live, estimate);
		add_to_functions(live, estimate);
	}

	join_function(live, &live->outside.totals);
	g_hash_table_iter_init(&functions, live->functions);
	while (g_hash_table_iter_next(&functions, NULL, (void **)&function))
		join_function(live, &function->totals);

	for (struct estimate *estimate = estimates; estimate < end; estimate++)
		for (uint32_t i = 0; i < estimate->count; i++)
			node_of(estimate, i)->function->totals.weights += weight_of(estimate, i);
	for (struct estimate *estimate = estimates; estimate < end; estimate++)
		share_out(estimate);
	return estimates;
}

void estimates_free(const struct live *live, struct estimate *estimates)
{
	for (unsigned int i = 0; i < live->trees->len; i++) {
		g_free(estimates[i].rows);
		g_free(estimates[i].events);
	}
	g_free(estimates);
}

struct profile_cost estimate_event(const struct live *live, const struct estimate *estimate,
				   uint32_t index, unsigned int event)
{
	const struct estimate_row *row = &estimate->rows[index];
	const double *events = events_of(live, estimate, index);
	double ticks = row->measured + row->timed, value = events[event];
	double error = ticks > 0 ? MIN(row->variance / (ticks * ticks), 1) : !!row->variance;
	uint32_t turn = turn_slot(live, event);

	if (turn && events[turn] > 0) {
		double share = MIN(events[turn] / all_turns(live, events), 1);

		/* As if each millisecond of its measure were a sample, half as varied as it is
		 * large. */
		error += (1 - share) / (1 + live_ns(live, events[turn]) / 1e6) / 4;
		value /= share;
	} else if (turn && estimate->turn_ticks[event] > 0) {
		/* It never ran in this event's turn; the thread's own rate is all there is to go
		 * by. */
		value = all_turns(live, events) * estimate->turn_counts[event] /
			estimate->turn_ticks[event];
		error = 1;
	}
	return (struct profile_cost){ .self = live_count(value),
				      .variance = value * value * error };
}

double estimate_coverage(const struct live *live, const struct estimate *estimates,
			 unsigned int event)
{
	double counted = 0, all = 0;

	if (!turn_slot(live, event))
		return 1;
	for (unsigned int i = 0; i < live->trees->len; i++) {
		counted += estimates[i].turn_ticks[event];
		all += estimates[i].turn_ticks[0];
	}
	return all > 0 ? CLAMP(counted / all, 0, 1) : 0;
}
