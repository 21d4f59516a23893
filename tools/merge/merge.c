// SPDX-License-Identifier: MIT
/* Checking that profiles are alike, and pooling them. */
#include "tools/merge/merge.h"
#include "tools/profile/edit.h"
#include "tools/util/message.h"
#include "tools/view/view.h"

#include <math.h>

/* Two calibrations of one clock differ by less than this. */
#define SAME_RATE 0.005

struct merger {
	GMutex lock;
	struct profile *sum; /* its start_ns stays 0, so that each call keeps its own rank's time */
	uint64_t tick_hz;
	uint64_t lowest_hz;
	uint64_t start_ns;
	char *first;	     /* the first profile's name */
	GHashTable *threads; /* name -> index + 1 */
};

struct merger *merger_new(uint64_t tick_hz)
{
	struct merger *merger = g_new0(struct merger, 1);

	g_mutex_init(&merger->lock);
	merger->sum = profile_new();
	merger->tick_hz = tick_hz;
	merger->threads = g_hash_table_new(g_str_hash, g_str_equal);
	return merger;
}

void merger_free(struct merger *merger)
{
	g_mutex_clear(&merger->lock);
	g_hash_table_unref(merger->threads);
	profile_free(merger->sum);
	g_free(merger->first);
	g_free(merger);
}

static char *event_list(const struct profile *profile)
{
	const char *names[PROFILE_MAX_EVENTS + 1] = {};

	for (uint32_t event = 0; event < profile->nr_events; event++)
		names[event] = profile->events[event].name;
	return g_strjoinv(",", (char **)names);
}

static bool same_events(const struct profile *a, const struct profile *b)
{
	for (uint32_t event = 0; event < a->nr_events; event++)
		if (profile_find_event(b, a->events[event].name) == PROFILE_NONE)
			return false;
	return a->nr_events == b->nr_events;
}

static bool check_alike(const struct merger *merger, const struct profile *profile,
			const char *name, GError **error)
{
	const struct profile *sum = merger->sum;
	uint64_t lowest = MIN(merger->lowest_hz, profile->tick_hz);

	if ((profile->mode == PROFILE_SAMPLE) != (sum->mode == PROFILE_SAMPLE))
		return fail(
			error,
			"%s has mode %s, but %s has mode %s; sampled and probed figures do not add up",
			name, profile_mode_names[profile->mode], merger->first,
			profile_mode_names[sum->mode]);
	if (!same_events(profile, sum)) {
		g_autofree char *these = event_list(profile);
		g_autofree char *those = event_list(sum);

		return fail(error, "%s has the events %s, but %s has %s", name, these,
			    merger->first, those);
	}
	if (MAX(sum->tick_hz, profile->tick_hz) - lowest > SAME_RATE * lowest)
		return fail(
			error,
			"%s has a tick rate of %.0f MHz, but %s has %.0f MHz; --tick-mhz %.0f converts them",
			name, profile->tick_hz / 1e6, merger->first, sum->tick_hz / 1e6,
			sum->tick_hz / 1e6);
	return true;
}

/* Of several ends, the result has the one that most needs telling. */
static int64_t severity(const struct profile *profile)
{
	static const int order[PROFILE_ENDS] = {
		[PROFILE_DETACHED] = 0,	 [PROFILE_EXITED] = 1,	 [PROFILE_RUNNING] = 2,
		[PROFILE_CUT_SHORT] = 3, [PROFILE_SIGNALED] = 4,
	};

	return (int64_t)order[profile->end] << 32 | (uint32_t)profile->end_status;
}

static void merge_header(struct merger *merger, const struct profile *profile)
{
	struct profile *sum = merger->sum;

	if (sum->mode != profile->mode)
		sum->mode = PROFILE_AUTO;
	if (strcmp(sum->source, profile->source) != 0)
		sum->source = "mixed";
	if (strcmp(sum->host, profile->host) != 0)
		sum->host = "";
	if (strcmp(sum->command, profile->command) > 0)
		sum->command = profile_string(sum, profile->command);
	if (severity(profile) > severity(sum)) {
		sum->end = profile->end;
		sum->end_status = profile->end_status;
	}
	sum->tick_hz = MAX(sum->tick_hz, profile->tick_hz);
	sum->tick_step = MAX(sum->tick_step, profile->tick_step);
	sum->known_causes &= profile->known_causes;
	sum->off_cpu_unknown |= profile->off_cpu_unknown;
	sum->duration_ns = MAX(sum->duration_ns, profile->duration_ns);
	merger->lowest_hz = MIN(merger->lowest_hz, profile->tick_hz);
	merger->start_ns = MIN(merger->start_ns, profile->start_ns);
}

/* "worker-12" and "worker-7" are one pool, "worker-N". */
static uint32_t pool_thread(struct merger *merger, const struct profile_thread *thread)
{
	g_autoptr(GString) name = g_string_new(NULL);
	struct profile *sum = merger->sum;
	uint32_t pool;

	for (const char *at = thread->name; *at; at++)
		if (!g_ascii_isdigit(*at) || !g_ascii_isdigit(at[1]))
			g_string_append_c(name, g_ascii_isdigit(*at) ? 'N' : *at);
	pool = GPOINTER_TO_UINT(g_hash_table_lookup(merger->threads, name->str)) - 1;
	if (pool == PROFILE_NONE) {
		pool = profile_thread_slot(sum, profile_process(sum, 0, NULL), sum->nr_threads, 0,
					   name->str);
		g_hash_table_insert(merger->threads, (char *)sum->threads[pool].name,
				    GUINT_TO_POINTER(pool + 1));
	}
	sum->threads[pool].folded += MAX(thread->folded + !!thread->tid, 1);
	return pool;
}

static struct profile_spread spread_of(const struct view_row *row, int32_t rank)
{
	const struct view_cost *cost = &row->cost[PROFILE_TICKS];

	return (struct profile_spread){
		.ranks = 1,
		.self = { .min = cost->self, .max = cost->self, .max_rank = rank },
		.total = { .min = cost->total, .max = cost->total, .max_rank = rank },
	};
}

/* Makes a plain profile a merge of one. */
static void count_as_rank(struct profile *profile)
{
	g_autoptr(view_t) view = view_new(profile, NULL);

	profile->nr_ranks = 1;
	profile->whole = spread_of(view->whole, profile->rank);
	for (uint32_t i = 0; i < profile->nr_functions; i++)
		*profile_spread(profile, i) = view->functions[i]
						      ? spread_of(view->functions[i], profile->rank)
						      : (struct profile_spread){};

	/* Whole numbers add up the same in any order. */
	for (size_t i = 0; i < (size_t)profile->nr_paths * profile->nr_events; i++)
		if (profile->costs[i].variance > 0)
			profile->costs[i].variance = ceil(profile->costs[i].variance);
}

bool merger_add(struct merger *merger, struct profile *profile, const char *name, GError **error)
{
	g_autofree uint32_t *threads = g_new(uint32_t, profile->nr_threads + 1);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = NULL;

	if (merger->tick_hz && profile->tick_hz && profile->tick_hz != merger->tick_hz)
		profile_convert_ticks(profile, merger->tick_hz);
	if (!profile->nr_ranks)
		count_as_rank(profile);

	locked = g_mutex_locker_new(&merger->lock);
	if (!merger->first) {
		merger->first = g_strdup(name);
		merger->lowest_hz = profile->tick_hz;
		merger->start_ns = profile->start_ns;
		profile_copy_header(merger->sum, profile);
		merger->sum->start_ns = 0;
		merger->sum->rank = PROFILE_NO_RANK;
	} else if (!check_alike(merger, profile, name, error)) {
		return false;
	}
	merge_header(merger, profile);
	if (profile->nr_spans)
		profile_note(merger->sum,
			     "Timelines are not merged; each profile still has its own.");
	profile->nr_spans = 0;

	for (uint32_t i = 0; i < profile->nr_threads; i++)
		threads[i] = pool_thread(merger, &profile->threads[i]);
	profile_add_to_threads(merger->sum, profile, threads);
	return true;
}

struct profile *merger_result(struct merger *merger)
{
	struct profile *result;

	profile_process(merger->sum, 0, merger->sum->command);
	result = profile_sorted(merger->sum);
	result->start_ns = merger->start_ns;
	return result;
}
