// SPDX-License-Identifier: MIT
/* Converting a profile to another clock, and putting it in order. */
#include "tools/profile/edit.h"
#include "tools/profile/internal.h"

#include <math.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static void scale(uint64_t *ticks, double factor)
{
	*ticks = llround(*ticks * factor);
}

static void scale_spread(struct profile_spread *spread, double factor)
{
	scale(&spread->self.min, factor);
	scale(&spread->self.max, factor);
	scale(&spread->total.min, factor);
	scale(&spread->total.max, factor);
}

void profile_convert_ticks(struct profile *profile, uint64_t tick_hz)
{
	double factor = (double)tick_hz / profile->tick_hz;

	profile->tick_hz = tick_hz;
	profile->tick_step = MAX(lround(profile->tick_step * factor), 1);
	profile->probe_ticks *= factor;
	scale(&profile->overhead_ticks, factor);
	scale_spread(&profile->whole, factor);
	for (uint32_t i = 0; i < profile->nr_spreads; i++)
		scale_spread(&profile->spreads[i], factor);
	for (uint32_t i = 0; i < profile->nr_paths; i++) {
		struct profile_cost *cost = &profile_costs(profile, i)[PROFILE_TICKS];

		scale(&cost->self, factor);
		cost->variance *= factor * factor;
	}
	for (uint32_t i = 0; i < profile->nr_distributions; i++)
		if (profile->distributions[i].series == PROFILE_TICKS ||
		    profile->distributions[i].series >= PROFILE_DISTURBED(0))
			histogram_scale(&profile->distributions[i].histogram, factor);
	for (uint32_t i = 0; i < profile->nr_slow_calls; i++)
		scale(&profile->slow_calls[i].ticks, factor);
}

/* The numbers below @count, sorted by @compare. */
static uint32_t *order_of(const struct profile *profile, uint32_t count,
			  int (*compare)(const void *, const void *, void *))
{
	uint32_t *order = g_new(uint32_t, count + 1);

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare, (void *)profile);
	return order;
}

#define ENTRY(profile, array, index) \
	(&((const struct profile *)(profile))->array[*(const uint32_t *)(index)])

static int compare_notes(const void *a, const void *b, void *profile)
{
	return strcmp(*ENTRY(profile, notes, a), *ENTRY(profile, notes, b));
}

static int compare_modules(const void *left, const void *right, void *profile)
{
	const struct profile_module *a = ENTRY(profile, modules, left),
				    *b = ENTRY(profile, modules, right);

	return strcmp(a->name, b->name) ?: strcmp(a->build_id, b->build_id) ?: strcmp(a->path, b->path);
}

static int compare_functions(const void *left, const void *right, void *profile)
{
	const struct profile_function *a = ENTRY(profile, functions, left),
				      *b = ENTRY(profile, functions, right);

	return compare_modules(&a->module, &b->module, profile) ?: COMPARE(a->address, b->address) ?: strcmp(a->name, b->name) ?: strcmp(a->signature, b->signature);
}

static int compare_threads(const void *a, const void *b, void *profile)
{
	return strcmp(ENTRY(profile, threads, a)->name, ENTRY(profile, threads, b)->name);
}

static int compare_distributions(const void *left, const void *right, void *profile)
{
	const struct profile_distribution *a = ENTRY(profile, distributions, left),
					  *b = ENTRY(profile, distributions, right);

	return compare_functions(&a->function, &b->function, profile) ?: compare_threads(&a->thread, &b->thread, profile) ?: COMPARE(a->series, b->series);
}

static int compare_pcs(const void *left, const void *right, void *profile)
{
	const struct profile_pc *a = ENTRY(profile, pcs, left), *b = ENTRY(profile, pcs, right);

	return compare_functions(&a->function, &b->function, profile)
		       ?: COMPARE(a->address, b->address);
}

/* The roots come first, since PROFILE_NONE + 1 is 0. */
static int compare_paths(const void *left, const void *right, void *profile)
{
	const struct profile_path *a = ENTRY(profile, paths, left),
				  *b = ENTRY(profile, paths, right);

	return COMPARE(a->parent + 1, b->parent + 1) ?: compare_threads(&a->thread, &b->thread, profile) ?: compare_functions(&a->function, &b->function, profile) ?: COMPARE(a->folded, b->folded);
}

static void enter_names(struct profile *sorted, const struct profile *profile, uint32_t *threads,
			uint32_t *functions)
{
	g_autofree uint32_t *note_order = order_of(profile, profile->nr_notes, compare_notes);
	g_autofree uint32_t *thread_order = order_of(profile, profile->nr_threads, compare_threads);
	g_autofree uint32_t *function_order =
		order_of(profile, profile->nr_functions, compare_functions);
	uint32_t process = profile_process(sorted, 0, profile->command);

	for (uint32_t i = 0; i < profile->nr_events; i++)
		profile_event(sorted, profile->events[i].name);
	for (uint32_t i = 0; i < profile->nr_notes; i++)
		profile_note(sorted, "%s", profile->notes[note_order[i]]);
	for (uint32_t i = 0; i < profile->nr_threads; i++) {
		const struct profile_thread *thread = &profile->threads[thread_order[i]];

		threads[thread_order[i]] = profile_thread_slot(sorted, process, i, 0, thread->name);
		sorted->threads[i].folded = thread->folded;
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[function_order[i]];
		const struct profile_module *module = &profile->modules[function->module];

		functions[function_order[i]] = profile_function(
			sorted, profile_module(sorted, module->path, module->build_id),
			function->name, function->signature, function->address);
	}
}

/* Depth first, as a recorder has them. */
static void enter_paths(struct profile *sorted, const struct profile *profile,
			const uint32_t *threads, const uint32_t *functions)
{
	g_autofree uint32_t *order = order_of(profile, profile->nr_paths, compare_paths);
	/* Both are indexed by a path plus 1: its next child in order, and where it went. */
	g_autofree uint32_t *next = g_new0(uint32_t, profile->nr_paths + 1);
	g_autofree uint32_t *entered = g_new(uint32_t, profile->nr_paths + 1);
	uint32_t parent = PROFILE_NONE;

	for (uint32_t i = profile->nr_paths; i--;)
		next[profile->paths[order[i]].parent + 1] = i;
	entered[0] = PROFILE_NONE;

	for (uint32_t left = profile->nr_paths; left;) {
		uint32_t at = next[parent + 1]++;
		const struct profile_path *path =
			&profile->paths[order[MIN(at, profile->nr_paths - 1)]];

		if (at >= profile->nr_paths || path->parent != parent) {
			parent = profile->paths[parent].parent;
			continue;
		}
		entered[order[at] + 1] = sorted->nr_paths;
		*profile_append_path(sorted) = (struct profile_path){
			.parent = entered[parent + 1],
			.function = functions[path->function],
			.thread = threads[path->thread],
			.folded = path->folded,
		};
		parent = order[at];
		left--;
	}
}

static void enter_details(struct profile *sorted, const struct profile *profile,
			  const uint32_t *threads, const uint32_t *functions)
{
	g_autofree uint32_t *order =
		order_of(profile, profile->nr_distributions, compare_distributions);
	g_autofree uint32_t *pc_order = order_of(profile, profile->nr_pcs, compare_pcs);

	for (uint32_t i = 0; i < profile->nr_distributions; i++) {
		const struct profile_distribution *from = &profile->distributions[order[i]];

		profile_histogram(sorted, threads[from->thread], functions[from->function],
				  from->series);
	}
	for (uint32_t i = 0; i < profile->nr_pcs; i++) {
		const struct profile_pc *pc = &profile->pcs[pc_order[i]];

		profile_add_pc(sorted, functions[pc->function], pc->address, 0);
	}
}

/* Makes every entry in order but empty, and then adds the figures. */
struct profile *profile_sorted(const struct profile *profile)
{
	g_autofree uint32_t *threads = g_new0(uint32_t, profile->nr_threads + 1);
	g_autofree uint32_t *functions = g_new0(uint32_t, profile->nr_functions + 1);
	struct profile *sorted = profile_new();

	profile_copy_header(sorted, profile);
	enter_names(sorted, profile, threads, functions);
	enter_paths(sorted, profile, threads, functions);
	enter_details(sorted, profile, threads, functions);
	profile_add_to_threads(sorted, profile, threads);
	profile_trim_slow_calls(sorted);
	return sorted;
}
