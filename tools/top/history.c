// SPDX-License-Identifier: MIT
#include "tools/top/history.h"

#include <math.h>

struct track {
	uint64_t key;
	uint64_t self;		    /* ticks, as of the last snapshot */
	uint64_t seen;		    /* the number of the last snapshot that had it */
	float ticks[HISTORY_SLOTS]; /* a ring, by slot number */
};

struct history {
	GHashTable *tracks;
	uint64_t snapshots;
	uint64_t now_ns;
};

struct history *history_new(void)
{
	struct history *history = g_new0(struct history, 1);

	history->tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	return history;
}

void history_free(struct history *history)
{
	g_hash_table_unref(history->tracks);
	g_free(history);
}

/* The slot that the time just before @ns lies in. */
static int64_t slot_before(uint64_t ns)
{
	return ((int64_t)ns + HISTORY_SLOT_NS - 1) / HISTORY_SLOT_NS - 1;
}

/* Spreads @ticks evenly over the time from @from_ns to @to_ns. */
static void spread(struct track *track, double ticks, uint64_t from_ns, uint64_t to_ns)
{
	int64_t last = slot_before(to_ns);
	int64_t slot = MAX((int64_t)(from_ns / HISTORY_SLOT_NS), last - HISTORY_SLOTS + 1);

	for (; slot <= last; slot++) {
		uint64_t start = slot * HISTORY_SLOT_NS, end = MIN(start + HISTORY_SLOT_NS, to_ns);
		float *sum = &track->ticks[slot % HISTORY_SLOTS];

		if (start >= from_ns)
			*sum = 0;
		*sum += ticks * (end - MAX(start, from_ns)) / (to_ns - from_ns);
	}
}

static gboolean is_gone(void *key G_GNUC_UNUSED, void *track, void *history)
{
	return ((struct track *)track)->seen != ((struct history *)history)->snapshots;
}

void history_add(struct history *history, const struct profile *snapshot, const uint64_t *keys)
{
	g_autofree uint64_t *self = NULL;

	if (snapshot->duration_ns <= history->now_ns)
		return;
	self = g_new0(uint64_t, snapshot->nr_functions);
	for (uint32_t path = 0; path < snapshot->nr_paths; path++)
		self[snapshot->paths[path].function] +=
			profile_costs(snapshot, path)[PROFILE_TICKS].self;

	history->snapshots++;
	for (uint32_t function = 0; function < snapshot->nr_functions; function++) {
		struct track *track = g_hash_table_lookup(history->tracks, &keys[function]);

		if (!track) {
			track = g_new0(struct track, 1);
			track->key = keys[function];
			g_hash_table_add(history->tracks, track);
		}
		spread(track, self[function] - MIN(track->self, self[function]), history->now_ns,
		       snapshot->duration_ns);
		track->self = self[function];
		track->seen = history->snapshots;
	}
	history->now_ns = snapshot->duration_ns;
	if (g_hash_table_size(history->tracks) > snapshot->nr_functions)
		g_hash_table_foreach_remove(history->tracks, is_gone, history);
}

void history_get(const struct history *history, uint64_t key, struct sparkline *sparkline)
{
	const struct track *track = g_hash_table_lookup(history->tracks, &key);
	int64_t last = slot_before(history->now_ns);
	float rate[HISTORY_SLOTS] = {}, peak = 0;

	for (int i = 0; track && i < HISTORY_SLOTS; i++) {
		int64_t slot = last - (HISTORY_SLOTS - 1) + i;

		if (slot < 0)
			continue;
		rate[i] = track->ticks[slot % HISTORY_SLOTS] /
			  MIN(HISTORY_SLOT_NS, history->now_ns - slot * HISTORY_SLOT_NS);
		peak = MAX(peak, rate[i]);
	}
	for (int i = 0; i < HISTORY_SLOTS; i++)
		sparkline->level[i] = rate[i] > 0 ? ceilf(rate[i] / peak * HISTORY_LEVELS) : 0;
}
