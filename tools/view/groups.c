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
			row_add_path(view, rows[profile->paths[i].thread], i, true, true);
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

static GPtrArray *sum_function_threads(struct view *view, uint32_t function)
{
	const struct profile *profile = view->profile;
	g_autofree struct view_row **rows = g_new0(struct view_row *, profile->nr_threads + 1);
	g_autofree bool *inside = g_new(bool, profile->nr_paths + 1);

	for (uint32_t i = 0; i < profile->nr_paths; i++) {
		const struct profile_path *path = &profile->paths[i];
		bool own = path->function == function;

		inside[i] = own || (path->parent != PROFILE_NONE && inside[path->parent]);
		if (!inside[i] || view->cache->roles[i] == ROLE_HIDDEN)
			continue;
		if (!rows[path->thread]) {
			rows[path->thread] = view_new_row(view, ROW_THREAD, path->thread);
			rows[path->thread]->number = function;
		}
		row_add_path(view, rows[path->thread], i, own, true);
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
