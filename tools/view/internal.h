/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. Most of the cache is filled when first needed. */
#ifndef TOOLS_VIEW_INTERNAL_H
#define TOOLS_VIEW_INTERNAL_H

#include "tools/view/view.h"

/* How a path of the profile takes part in the view. */
enum role {
	ROLE_HIDDEN,
	ROLE_LEADS, /* on the way to the focus: its calls count, its own cost does not */
	ROLE_COUNTS,
};

/* The entries of an array, grouped by function. */
struct chains {
	uint32_t *first; /* by function; PROFILE_NONE ends a chain */
	uint32_t *next;	 /* by entry */
};

struct view_cache {
	uint8_t *roles;	   /* by path of the profile */
	uint32_t *places;  /* likewise: its number in view->paths */
	char *subtrees;	   /* likewise; see groups.c */
	bool *threads;	   /* those shown */
	bool *modules;	   /* those listed, or NULL */
	bool filtered;	   /* by thread or focus */
	GPtrArray *blocks; /* memory that lives as long as the view */
	char *free_at, *free_end;

	GPtrArray *thread_rows, *process_rows, *module_rows, *bottom_up_rows;
	GHashTable *function_threads; /* function -> GPtrArray of rows */
	GHashTable *climbs;	      /* bottom-up row -> GArray of what it is made of */
	GHashTable *histograms;
	GHashTable *names;
	GPtrArray *columns;
	uint32_t nr_functions; /* kept, so that the profile may be freed first */
	GPtrArray **callers, **callees;
	struct chains paths, thread_paths, distributions, slow_calls;
};

/* Zeroed, and freed with the view. */
void *view_alloc(struct view *view, size_t size);
struct view_row *view_new_row(struct view *view, enum view_kind kind, uint32_t id);

void chains_init(struct view *view, struct chains *chains, uint32_t nr_entries);

static inline void chains_add(struct chains *chains, uint32_t function, uint32_t entry)
{
	chains->next[entry] = chains->first[function];
	chains->first[function] = entry;
}

static inline void row_add_self(const struct view *view, struct view_row *to,
				const struct view_row *from)
{
	to->calls += from->calls;
	to->timed_calls += from->timed_calls;
	to->samples += from->samples;
	to->self_off_cpu_ns += from->self_off_cpu_ns;
	to->lacks |= from->lacks;
	to->self_missed |= from->self_missed;
	for (uint32_t event = 0; event < view->profile->nr_events; event++) {
		to->cost[event].self += from->cost[event].self;
		to->cost[event].self_variance += from->cost[event].self_variance;
	}
}

static inline void row_add_total(const struct view *view, struct view_row *to,
				 const struct view_row *from)
{
	to->off_cpu_ns += from->off_cpu_ns;
	to->total_missed |= from->total_missed;
	for (uint32_t event = 0; event < view->profile->nr_events; event++) {
		to->cost[event].total += from->cost[event].total;
		to->cost[event].total_variance += from->cost[event].total_variance;
	}
}

/* Adds a path of the profile to the self figures of @row, and to its totals too if @total. */
static inline void row_add_path(const struct view *view, struct view_row *row, uint32_t index,
				bool total)
{
	const struct profile *profile = view->profile;
	const struct profile_path *path = &profile->paths[index];
	const struct profile_cost *costs = profile_costs(profile, index);

	row->lacks |= profile->threads[path->thread].lacks;
	row->calls += path->calls;
	row->timed_calls += path->timed_calls;
	if (view->cache->roles[index] != ROLE_COUNTS)
		return;
	row->samples += path->samples;
	row->self_missed |= path->missed;
	row->total_missed |= total * path->missed;
	row->self_off_cpu_ns += path->off_cpu_ns;
	row->off_cpu_ns += total * path->off_cpu_ns;
	for (uint32_t event = 0; event < profile->nr_events; event++) {
		row->cost[event].self += costs[event].self;
		row->cost[event].self_variance += costs[event].variance;
		row->cost[event].total += total * costs[event].self;
		row->cost[event].total_variance += total * costs[event].variance;
	}
}

/*
 * Adds each path to @rows[@keys[its number]]: its self always, and its total unless the same key is
 * further up the chain. PROFILE_NONE is no key. With @mark, also sets each path's repeated.
 */
void view_sum_paths(struct view *view, const uint32_t *keys, struct view_row **rows,
		    uint32_t nr_rows, bool mark);

static inline GPtrArray *list_copy(GPtrArray *rows)
{
	return g_ptr_array_copy(rows, NULL, NULL);
}

#endif
