// SPDX-License-Identifier: MIT
/* What a row is called, and what is known about it. */
#include "tools/view/internal.h"

#define NOTABLE_OFF_CPU 0.05
#define NO_CALL_COUNT                                                                        \
	(FUNCTION_CALLS_UNKNOWN | FUNCTION_SKIPPED | FUNCTION_SYNTHETIC | FUNCTION_INLINED | \
	 FUNCTION_KERNEL)

const struct profile_function *view_function(const struct view *view, const struct view_row *row)
{
	bool is_function = row->kind >= ROW_FUNCTION && row->kind <= ROW_EDGE;

	return is_function ? &view->profile->functions[row->id] : NULL;
}

/* Those of the function whose figures these are. In a list of callers, it is not the one named. */
static uint32_t measured_flags(const struct view *view, const struct view_row *row)
{
	uint32_t function = row->kind == ROW_PATH ? row->id : row->number;

	return function == PROFILE_NONE ? 0 : view->profile->functions[function].flags;
}

bool view_waits(const struct view *view)
{
	return !view->profile->off_cpu_unknown &&
	       view->whole->off_cpu_ns / 1e9 * view->profile->tick_hz >
		       NOTABLE_OFF_CPU * view->whole->cost[PROFILE_TICKS].total;
}

bool view_calls_known(const struct view *view, const struct view_row *row)
{
	return row->calls || (view->profile->mode != PROFILE_SAMPLE &&
			      !(measured_flags(view, row) & NO_CALL_COUNT));
}

bool view_total_known(const struct view *view, const struct view_row *row, uint32_t event)
{
	return view->profile->events[event].coverage > 0 &&
	       (!((row->lacks | row->total_missed) & 1U << event) || row->cost[event].total);
}

bool view_self_known(const struct view *view, const struct view_row *row, uint32_t event)
{
	if (row->self_missed & 1U << event)
		return row->cost[event].self;
	return view->profile->events[event].coverage > 0 &&
	       (!(row->lacks & 1U << event) || row->cost[event].total);
}

bool view_estimated(const struct view *view, const struct view_row *row)
{
	return view->profile->mode == PROFILE_SAMPLE ||
	       row->cost[PROFILE_TICKS].self_variance > 0 ||
	       measured_flags(view, row) & FUNCTION_ESTIMATED;
}

bool view_partial(const struct view *view, const struct view_row *row)
{
	return measured_flags(view, row) & FUNCTION_PARTIAL;
}

static char *thread_name(const struct profile *profile, const struct profile_thread *thread)
{
	GString *name = g_string_new(NULL);

	if (thread->tid)
		g_string_printf(name, "%d ", thread->tid);
	g_string_append(name, *thread->name ? thread->name : "thread");
	if (thread->folded && !profile->pooled)
		g_string_append_printf(name, " [%s%u %s]", thread->tid ? "and " : "",
				       thread->folded, profile->nr_ranks ? "merged" : "ended");
	return g_string_free(name, false);
}

static char *make_name(const struct view *view, const struct view_row *row)
{
	const struct profile *profile = view->profile;
	const struct profile_function *function = view_function(view, row);
	const struct profile_process *process;

	if (function)
		return profile_full_name(function);
	if (row->kind == ROW_THREAD)
		return thread_name(profile, &profile->threads[row->id]);
	process = &profile->processes[row->id];
	return process->pid ? g_strdup_printf("%d %s", process->pid, process->command)
			    : g_strdup(process->command);
}

static const char *recall(struct view *view, const void *key)
{
	return view->cache->names ? g_hash_table_lookup(view->cache->names, key) : NULL;
}

static const char *remember(struct view *view, const void *key, char *text)
{
	if (!view->cache->names)
		view->cache->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(view->cache->names, (void *)key, text);
	return text;
}

const char *view_name(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);
	const void *key = function ?: (const void *)row;

	if (function && !*function->signature)
		return function->name;
	if (row->kind == ROW_WHOLE)
		return "all";
	if (row->kind == ROW_MODULE)
		return *view->profile->modules[row->id].name ? view->profile->modules[row->id].name
							     : "[no module]";
	return recall(view, key) ?: remember(view, key, make_name(view, row));
}

const char *view_source(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);
	const char *file;

	if (!function || !*function->file)
		return "";
	file = basename(function->file);
	if (!function->line)
		return file;
	return recall(view, &function->file)
		       ?: remember(view, &function->file,
				   g_strdup_printf("%s:%u", file, function->line));
}

const struct profile_spread *view_spread(const struct view *view, const struct view_row *row)
{
	const struct profile *profile = view->profile;

	/* It is known only for the profile as a whole. */
	if (!profile->nr_ranks || view->cache->filtered)
		return NULL;
	if (row->kind == ROW_WHOLE)
		return &profile->whole;
	return row->kind == ROW_FUNCTION && row->id < profile->nr_spreads
		       ? &profile->spreads[row->id]
		       : NULL;
}
