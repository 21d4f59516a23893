// SPDX-License-Identifier: MIT
/* Single calls: their histograms, their tail and the slowest of them. */
#include "tools/view/internal.h"

#include <math.h>

static const struct histogram no_calls;

struct summed {
	uint64_t key;
	struct histogram histogram;
};

static void free_summed(void *summed)
{
	histogram_clear(&((struct summed *)summed)->histogram);
	g_free(summed);
}

static bool belongs(const struct view *view, const struct profile_distribution *distribution,
		    uint32_t thread)
{
	return thread == PROFILE_NONE ? view->cache->threads[distribution->thread]
				      : distribution->thread == thread;
}

static const struct chains *distributions(struct view *view)
{
	const struct profile *profile = view->profile;
	struct chains *chains = &view->cache->distributions;

	if (!chains->first) {
		chains_init(view, chains, profile->nr_distributions);
		for (uint32_t i = 0; i < profile->nr_distributions; i++)
			chains_add(chains, profile->distributions[i].function, i);
		view->cache->histograms =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_summed);
	}
	return chains;
}

/* Of one @thread, or of all that are shown if it is PROFILE_NONE. */
static const struct histogram *sum_series(struct view *view, uint32_t function, uint32_t thread,
					  uint32_t series, bool undisturbed)
{
	const struct profile_distribution *all = view->profile->distributions;
	const struct chains *chains = distributions(view);
	uint32_t first = chains->first[function];
	uint64_t key = (uint64_t)(thread + 1) << 34 | (uint64_t)undisturbed << 33 |
		       ((uint64_t)function * PROFILE_SERIES + series);
	struct summed *summed = g_hash_table_lookup(view->cache->histograms, &key);
	const struct histogram *only = &no_calls;
	uint32_t parts = 0;

	if (summed)
		return &summed->histogram;
	for (uint32_t i = first; i != PROFILE_NONE; i = chains->next[i]) {
		if (all[i].series == series && belongs(view, &all[i], thread)) {
			only = &all[i].histogram;
			parts++;
		}
	}
	if (parts <= !undisturbed)
		return only;

	summed = g_new0(struct summed, 1);
	summed->key = key;
	g_hash_table_add(view->cache->histograms, summed);
	for (uint32_t i = first; i != PROFILE_NONE; i = chains->next[i])
		if (all[i].series == series && belongs(view, &all[i], thread))
			histogram_add(&summed->histogram, &all[i].histogram);
	for (uint32_t i = first; undisturbed && i != PROFILE_NONE; i = chains->next[i])
		if (all[i].series >= PROFILE_DISTURBED(0) && belongs(view, &all[i], thread))
			histogram_subtract(&summed->histogram, &all[i].histogram);
	return &summed->histogram;
}

const struct histogram *view_histogram(struct view *view, uint32_t function, uint32_t series)
{
	return sum_series(view, function, PROFILE_NONE, series,
			  view->undisturbed && series == PROFILE_TICKS);
}

const struct histogram *view_row_histogram(struct view *view, const struct view_row *row,
					   uint32_t series)
{
	if (row->kind == ROW_FUNCTION || (row->kind == ROW_BOTTOM_UP && !row->depth))
		return view_histogram(view, row->id, series);
	if (row->kind == ROW_THREAD && row->number != PROFILE_NONE)
		return sum_series(view, row->number, row->id, series,
				  view->undisturbed && series == PROFILE_TICKS);
	return &no_calls;
}

bool view_tail(struct view *view, uint32_t function, struct view_tail *tail)
{
	const struct histogram *all =
		sum_series(view, function, PROFILE_NONE, PROFILE_TICKS, false);
	uint32_t bin = all->nr_bins;
	uint64_t weight = 0;

	if (!bin || !view->profile->known_causes)
		return false;

	/* Whole buckets, up to 1% of the calls: a crowded one would dilute the tail. */
	do
		weight += all->bins[--bin].weight;
	while (bin && weight + all->bins[bin - 1].weight <= all->weight / 100);

	tail->from_ticks = MAX(bucket_low(all->bins[bin].bucket), all->min);
	tail->disturbed = 0;
	for (int cause = 0; cause < PROFILE_CAUSES; cause++) {
		const struct histogram *some =
			view_histogram(view, function, PROFILE_DISTURBED(cause));
		double share = (double)histogram_weight_from(some, all->bins[bin].bucket) / weight;

		share = MIN(share, 1 - tail->disturbed);
		tail->share[cause] = view->profile->known_causes & 1U << cause ? share : NAN;
		tail->disturbed += share;
	}
	return true;
}

static int slowest_first(const void *left, const void *right)
{
	const struct profile_slow_call *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->ticks != b->ticks)
		return a->ticks < b->ticks ? 1 : -1;
	return (a->when_ns > b->when_ns) - (a->when_ns < b->when_ns);
}

GPtrArray *view_slow_calls(struct view *view, uint32_t function)
{
	const struct profile *profile = view->profile;
	struct chains *chains = &view->cache->slow_calls;
	GPtrArray *calls = g_ptr_array_new();

	if (!chains->first) {
		chains_init(view, chains, profile->nr_slow_calls);
		for (uint32_t i = 0; i < profile->nr_slow_calls; i++) {
			const struct profile_slow_call *call = &profile->slow_calls[i];

			if (view->cache->roles[call->path] != ROLE_HIDDEN &&
			    !(view->undisturbed && call->causes))
				chains_add(chains, profile->paths[call->path].function, i);
		}
	}
	for (uint32_t i = chains->first[function]; i != PROFILE_NONE; i = chains->next[i])
		g_ptr_array_add(calls, &profile->slow_calls[i]);
	g_ptr_array_sort(calls, slowest_first);
	g_ptr_array_set_size(calls, MIN(calls->len, PROFILE_SLOW_CALLS));
	return calls;
}
