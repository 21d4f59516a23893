// SPDX-License-Identifier: MIT
/* Rows for threads, processes and modules. */
#include "tools/view/internal.h"

/* The rows that are not NULL. */
static GPtrArray *list_of(struct view_row **rows, uint32_t count)
{
	GPtrArray *list = g_ptr_array_new();

	for (uint32_t i = 0; i < count; i++)
		if (rows[i])
			g_ptr_array_add(list, rows[i]);
	return list;
}

static GPtrArray *sum_threads(struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree struct view_row **rows = g_new0(struct view_row *, profile->nr_threads + 1);

	for (uint32_t i = 0; i < profile->nr_threads; i++) {
		if (view->cache->threads[i]) {
			rows[i] = view_new_row(view, ROW_THREAD, i);
			rows[i]->lacks = profile->threads[i].lacks;
		}
	}
	for (uint32_t i = 0; i < profile->nr_paths; i++)
		if (view->cache->roles[i] != ROLE_HIDDEN)
			row_add_path(view, rows[profile->paths[i].thread], i, true);
	return list_of(rows, profile->nr_threads);
}

GPtrArray *view_threads(struct view *view)
{
	if (!view->cache->thread_rows)
		view->cache->thread_rows = sum_threads(view);
	return list_copy(view->cache->thread_rows);
}

static GPtrArray *sum_processes(struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree struct view_row **rows = g_new0(struct view_row *, profile->nr_processes + 1);
	g_autofree bool *has_threads = g_new0(bool, profile->nr_processes + 1);
	g_autoptr(GPtrArray) threads = view_threads(view);

	for (uint32_t i = 0; i < threads->len; i++) {
		const struct view_row *thread = threads->pdata[i];
		uint32_t process = profile->threads[thread->id].process;

		if (!rows[process])
			rows[process] = view_new_row(view, ROW_PROCESS, process);
		row_add_self(view, rows[process], thread);
		row_add_total(view, rows[process], thread);
		has_threads[process] = true;
	}
	/* A process that recorded nothing is listed too, with nothing known about it. */
	for (uint32_t i = 0; threads->len == profile->nr_threads && i < profile->nr_processes;
	     i++) {
		if (!has_threads[i]) {
			rows[i] = view_new_row(view, ROW_PROCESS, i);
			rows[i]->lacks = UINT16_MAX;
		}
	}
	return list_of(rows, profile->nr_processes);
}

GPtrArray *view_processes(struct view *view)
{
	if (!view->cache->process_rows)
		view->cache->process_rows = sum_processes(view);
	return list_copy(view->cache->process_rows);
}

static GPtrArray *sum_modules(struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree struct view_row **rows = g_new0(struct view_row *, profile->nr_modules + 1);
	g_autofree uint32_t *keys = g_new(uint32_t, view->nr_paths + 1);

	for (uint32_t i = 0; i < view->nr_paths; i++) {
		uint32_t module = profile->functions[view->paths[i]->id].module;
		bool listed = !view->cache->modules || view->cache->modules[module];

		keys[i] = listed ? module : PROFILE_NONE;
		if (listed && !rows[module])
			rows[module] = view_new_row(view, ROW_MODULE, module);
	}
	view_sum_paths(view, keys, rows, profile->nr_modules, false);
	return list_of(rows, profile->nr_modules);
}

GPtrArray *view_modules(struct view *view)
{
	if (!view->cache->module_rows)
		view->cache->module_rows = sum_modules(view);
	return list_copy(view->cache->module_rows);
}

/* The sums over a path of the profile and all that lies under it. */
struct subtree {
	uint64_t off_cpu_ns;
	uint16_t missed;
	struct profile_cost cost[];
};

static size_t subtree_size(const struct view *view)
{
	return sizeof(struct subtree) + view->profile->nr_events * sizeof(struct profile_cost);
}

static struct subtree *subtree_of(const struct view *view, uint32_t path)
{
	return (struct subtree *)(view->cache->subtrees + path * subtree_size(view));
}

static void sum_subtrees(struct view *view)
{
	const struct profile *profile = view->profile;
	struct view_cache *cache = view->cache;

	cache->subtrees = view_alloc(view, profile->nr_paths * subtree_size(view));
	chains_init(view, &cache->thread_paths, profile->nr_paths);
	for (uint32_t i = profile->nr_paths; i--;) {
		const struct profile_path *path = &profile->paths[i];
		struct subtree *own = subtree_of(view, i);
		struct subtree *parent =
			path->parent == PROFILE_NONE ? NULL : subtree_of(view, path->parent);
		bool counts = cache->roles[i] == ROLE_COUNTS;

		if (cache->roles[i] == ROLE_HIDDEN)
			continue;
		chains_add(&cache->thread_paths, path->function, i);
		own->off_cpu_ns += counts * path->off_cpu_ns;
		own->missed |= counts * path->missed;
		if (parent) {
			parent->off_cpu_ns += own->off_cpu_ns;
			parent->missed |= own->missed;
		}
		for (uint32_t event = 0; event < profile->nr_events; event++) {
			own->cost[event].self += counts * profile_costs(profile, i)[event].self;
			own->cost[event].variance +=
				counts * profile_costs(profile, i)[event].variance;
			if (parent) {
				parent->cost[event].self += own->cost[event].self;
				parent->cost[event].variance += own->cost[event].variance;
			}
		}
	}
}

static GPtrArray *sum_function_threads(struct view *view, uint32_t function)
{
	const struct profile *profile = view->profile;
	const struct chains *paths = &view->cache->thread_paths;
	g_autofree struct view_row **rows = g_new0(struct view_row *, profile->nr_threads + 1);

	if (!view->cache->subtrees)
		sum_subtrees(view);
	for (uint32_t i = paths->first[function]; i != PROFILE_NONE; i = paths->next[i]) {
		const struct subtree *subtree = subtree_of(view, i);
		struct view_row **row = &rows[profile->paths[i].thread];

		if (!*row) {
			*row = view_new_row(view, ROW_THREAD, profile->paths[i].thread);
			(*row)->number = function;
		}
		row_add_path(view, *row, i, false);
		if (view->paths[view->cache->places[i]]->repeated) {
			(*row)->repeated = true;
			continue;
		}
		(*row)->off_cpu_ns += subtree->off_cpu_ns;
		(*row)->total_missed |= subtree->missed;
		for (uint32_t event = 0; event < profile->nr_events; event++) {
			(*row)->cost[event].total += subtree->cost[event].self;
			(*row)->cost[event].total_variance += subtree->cost[event].variance;
		}
	}
	return list_of(rows, profile->nr_threads);
}

GPtrArray *view_function_threads(struct view *view, uint32_t function)
{
	struct view_cache *cache = view->cache;
	GPtrArray *rows;

	if (!cache->function_threads)
		cache->function_threads =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	rows = g_hash_table_lookup(cache->function_threads, GUINT_TO_POINTER(function));
	if (!rows) {
		rows = sum_function_threads(view, function);
		g_hash_table_insert(cache->function_threads, GUINT_TO_POINTER(function), rows);
	}
	return list_copy(rows);
}
