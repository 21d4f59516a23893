// SPDX-License-Identifier: MIT
/*
 * Timed calls give a function's self cost to within a little for each probe around it, an error
 * that never averages out. Samples give it with an error that does. So each function takes the mean
 * of the two, weighted by their precision: long and rare functions come out as timed, short and hot
 * ones as sampled. Its paths then share that out, so none is negative and the tree adds up.
 */
#include "tools/live/estimate.h"

#include <math.h>

/* How far from its calibrated cost a probe usually is, and how far it can be. */
#define PROBE_DOUBT_NS 4
#define PROBE_WORST_NS 20

/* A timed call runs alone. Untimed, this much of it may overlap with its neighbours. */
#define OVERLAP_SHARE 0.3
#define OVERLAP_NS 15

/* An error under this share is not worth trading for the samples' noise. */
#define GOOD_ENOUGH 0.02

/* A path without a sample still cost something: so many samples' worth goes by calls. */
#define PRIOR_SAMPLES 2

/**
 * struct sampling - how one tree's samples of one event can be used
 * @period:	0 if they cannot
 * @doubt:	the error that each untimed probe leaves in the timed calls
 */
struct sampling {
	double period, doubt;
	bool user_only;
};

static struct sampling sampling_of(const struct live *live, const struct estimate *estimate,
				   unsigned int event)
{
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);
	double calls = 1, timed = 0, sampled = 0, in_probes = shared->overflows[event].probes;

	for (uint32_t i = 0; i < estimate->count; i++) {
		calls += estimate->rows[i].probes / 2;
		timed += estimate_cells(estimate, i)[event].timed;
		sampled += estimate_cells(estimate, i)[event].sampled;
	}
	/* Timer signals come with the kernel's tick, which favours or misses a thread that shares
	 * its CPU. */
	if (!event && shared->source == PERCALL_SOURCE_CLOCK) {
		double expected = timed + shared->untimed_cost,
		       cover = (shared->sampled_ticks + 1.0) / MAX(expected, 1);

		if (cover < 0.5)
			return (struct sampling){ .doubt = PROBE_DOUBT_NS / live_ns(live, 1) };
		for (uint32_t i = 0; i < estimate->count; i++)
			estimate_cells(estimate, i)->sampled /= cover;
	}
	/* Where the samples show that probes cost more or less than was thought, doubt them more.
	 */
	if (!event)
		return (struct sampling){
			.period = shared->sample_period,
			.doubt = PROBE_DOUBT_NS / live_ns(live, 1) +
				 fabs((double)shared->sampled_probes - shared->untimed_cost) /
					 calls / 2,
			.user_only = shared->flags & TREE_USER_SAMPLES,
		};
	/* A sampler that lost its counter, or overflowed its ring, shows in the sum. */
	if (sampled + in_probes < timed * 0.8)
		return (struct sampling){};
	return (struct sampling){ .period = shared->overflows[event].period,
				  .doubt = in_probes / calls / 2 };
}

static void add_to_functions(const struct live *live, struct estimate *estimate, unsigned int event)
{
	struct sampling sampling = sampling_of(live, estimate, event);

	for (uint32_t i = 0; i < estimate->count; i++) {
		struct live_totals *totals = &estimate_node(estimate, i)->function->totals;
		struct estimate_cell *cell = &estimate_cells(estimate, i)[event];
		const struct estimate_row *row = &estimate->rows[i];

		if (!sampling.period)
			cell->sampled = cell->timed;
		totals->calls += row->calls;
		totals->probes += row->probes;
		totals->doubt += row->probes * sampling.doubt;
		if (!event && cell->timed > 0)
			totals->doubt += MIN(cell->timed * OVERLAP_SHARE,
					     row->probes * OVERLAP_NS / live_ns(live, 1));
		totals->measured += cell->measured;
		totals->timed += cell->timed;
		totals->sampled += cell->sampled;
		totals->variance += cell->variance;
		totals->period = MAX(totals->period, sampling.period);
		totals->user_samples |= sampling.user_only;
	}
}

static void join_function(const struct live *live, struct live_totals *totals)
{
	double timed = totals->timed, sampled = totals->sampled;
	double doubt = MAX(totals->doubt - GOOD_ENOUGH * MAX(timed, 0), 0);
	double by_timing = doubt * doubt + totals->variance;
	double by_samples = MAX(sampled, totals->period) * totals->period;

	/* Samples that stop at the kernel's door miss time that the timed calls are sure of. */
	if (totals->user_samples &&
	    timed - sampled > totals->probes * PROBE_WORST_NS / live_ns(live, 1) +
				      3 * sqrt(totals->variance + by_samples))
		by_samples = 0;
	/* Otherwise samples that contradict the timed calls show that those missed something. */
	if (totals->probes &&
	    (timed - sampled) * (timed - sampled) > 9 * (by_timing + by_samples) && by_samples)
		by_timing = (timed - sampled) * (timed - sampled);

	totals->trust = by_samples > 0 ? by_timing / (by_timing + by_samples) : 0;
	totals->self = MAX(totals->measured + timed + totals->trust * (sampled - timed), 0);
	totals->self_variance = (1 - totals->trust) * by_timing;
	if (totals->calls)
		totals->prior = totals->trust * PRIOR_SAMPLES * totals->period / totals->calls;
}

/*
 * No self cost is let below 0, so errors can add up to more than there was. The excess comes off
 * the functions as far as each is in doubt.
 */
static void keep_within_whole(struct live_function **functions, unsigned int count)
{
	double self = 0, timed = 0, sampled = 0, variance = 0, excess;

	for (unsigned int i = 0; i < count; i++) {
		const struct live_totals *totals = &functions[i]->totals;

		self += totals->self - totals->measured;
		timed += totals->timed;
		sampled += totals->sampled;
		variance += totals->self > 0 ? totals->self_variance : 0;
	}
	excess = self - MAX(timed, sampled);
	for (unsigned int i = 0; excess > 0 && variance > 0 && i < count; i++) {
		struct live_totals *totals = &functions[i]->totals;
		double share = excess * totals->self_variance / variance;

		totals->self -= MIN(MIN(share, 3 * sqrt(totals->self_variance)), totals->self);
	}
}

static double weight_of(const struct estimate *estimate, uint32_t index, unsigned int event)
{
	const struct live_node *node = estimate_node(estimate, index);
	const struct live_totals *totals = &node->function->totals;
	const struct estimate_cell *cell = &estimate_cells(estimate, index)[event];
	double own = cell->measured + cell->timed + totals->trust * (cell->sampled - cell->timed);

	return node->context == index ? MAX(own, 0) + totals->prior * estimate->rows[index].calls
				      : 0;
}

static void share_out(struct estimate *estimate, unsigned int event)
{
	estimate->self = 0;
	for (uint32_t i = 0; i < estimate->count; i++) {
		const struct live_totals *totals = &estimate_node(estimate, i)->function->totals;
		struct profile_cost *self = &estimate_cells(estimate, i)[event].self;
		double share =
			totals->weights > 0 ? weight_of(estimate, i, event) / totals->weights : 0;

		self->self = live_count(totals->self * share);
		self->variance = totals->self_variance * share;
		estimate->self += self->self;
	}
}

static void join_event(struct live *live, struct estimate *estimates, unsigned int event)
{
	struct estimate *end = estimates + live->trees->len;
	struct live_function **functions = (void *)live->functions->pdata;

	for (unsigned int i = 0; i < live->functions->len; i++)
		functions[i]->totals = (struct live_totals){};
	for (struct estimate *estimate = estimates; estimate < end; estimate++)
		add_to_functions(live, estimate, event);
	for (unsigned int i = 0; i < live->functions->len; i++)
		join_function(live, &functions[i]->totals);
	/* Only ticks overlap. Trimming other counts would spoil those that are exact. */
	if (!event)
		keep_within_whole(functions, live->functions->len);
	for (struct estimate *estimate = estimates; estimate < end; estimate++)
		for (uint32_t i = 0; i < estimate->count; i++)
			estimate_node(estimate, i)->function->totals.weights +=
				weight_of(estimate, i, event);
	for (struct estimate *estimate = estimates; estimate < end; estimate++)
		share_out(estimate, event);
}

struct estimate *estimates_make(struct live *live)
{
	struct estimate *estimates = g_new0(struct estimate, live->trees->len + 1);

	for (unsigned int i = 0; i < live->trees->len; i++) {
		estimates[i].tree = live->trees->pdata[i];
		estimate_read(live, &estimates[i]);
	}
	for (unsigned int event = live->settings.plan.count; event--;)
		join_event(live, estimates, event);
	return estimates;
}

void estimates_free(const struct live *live, struct estimate *estimates)
{
	for (unsigned int i = 0; i < live->trees->len; i++) {
		g_free(estimates[i].rows);
		g_free(estimates[i].cells);
	}
	g_free(estimates);
}
