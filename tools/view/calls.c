// SPDX-License-Identifier: MIT
/* Single calls: their histograms, their tail and the slowest of them. */
#include "tools/util/index.h"
#include "tools/view/internal.h"

#include <math.h>

static const struct histogram no_calls;

struct summed {
	uint64_t key;
	struct histogram histogram;
};

/* g_int64_hash() would leave out the thread, which is in the upper half. */
static guint hash_key(const void *key)
{
	return index_hash(*(const uint64_t *)key, 0);
}

static void free_summed(void *summed)
{
	histogram_clear(&((struct summed *)summed)->histogram);
	g_free(summed);
}

static const struct chains *distributions(struct view *view)
{
	const struct profile *profile = view->profile;
	struct chains *chains = &view->cache->distributions;

	if (!chains->first) {
		chains_init(view, chains, profile->nr_distributions);
		for (uint32_t i = 0; i < profile->nr_distributions; i++)
			chains_add(chains, profile->distributions[i].function, i);
	}
	return chains;
}

/* The distributions of one series of a function, in one @thread or in all that are shown. */
struct parts {
	struct profile_distribution key; /* its thread is PROFILE_NONE for all */
	uint32_t next;
};

static struct parts parts_of(struct view *view, uint32_t function, uint32_t thread, uint32_t series)
{
	struct parts parts = { .key = {
				       .thread = thread, .function = function, .series = series } };

	parts.next = thread == PROFILE_NONE ? distributions(view)->first[function]
					    : profile_find_distribution(view->profile, &parts.key);
	return parts;
}

static const struct histogram *next_part(const struct view *view, struct parts *parts)
{
	while (parts->next != PROFILE_NONE) {
		const struct profile_distribution *part =
			&view->profile->distributions[parts->next];

		parts->next = parts->key.thread == PROFILE_NONE
				      ? view->cache->distributions.next[parts->next]
				      : PROFILE_NONE;
		if (part->series == parts->key.series && view->cache->threads[part->thread])
			return &part->histogram;
	}
	return NULL;
}

static const struct histogram *sum_series(struct view *view, uint32_t function, uint32_t thread,
					  uint32_t series, bool undisturbed)
{
	uint64_t key = (uint64_t)(thread + 1) << 34 | (uint64_t)undisturbed << 33 |
		       ((uint64_t)function * PROFILE_SERIES + series);
	struct summed *summed =
		view->cache->histograms ? g_hash_table_lookup(view->cache->histograms, &key) : NULL;
	const struct histogram *first, *part;
	struct parts parts;

	if (summed)
		return &summed->histogram;
	parts = parts_of(view, function, thread, series);
	first = next_part(view, &parts);
	part = next_part(view, &parts);
	if (!first || (!part && !undisturbed))
		return first ?: &no_calls;

	if (!view->cache->histograms)
		view->cache->histograms =
			g_hash_table_new_full(hash_key, g_int64_equal, NULL, free_summed);
	summed = g_new0(struct summed, 1);
	summed->key = key;
	g_hash_table_add(view->cache->histograms, summed);
	histogram_add(&summed->histogram, first);
	for (; part; part = next_part(view, &parts))
		histogram_add(&summed->histogram, part);
	for (int cause = 0; undisturbed && cause < PROFILE_CAUSES; cause++) {
		parts = parts_of(view, function, thread, PROFILE_DISTURBED(cause));
		while ((part = next_part(view, &parts)))
			histogram_subtract(&summed->histogram, part);
	}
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
	return profile_compare_slow_calls(*(void *const *)left, *(void *const *)right);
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
