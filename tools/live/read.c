// SPDX-License-Identifier: MIT
/* Adds what a segment holds to a profile. */
#include "tools/live/reading.h"

/* Time outside every probe gets a row once it is this much of a thread's. */
#define OUTSIDE_SHARE 0.005

/* PERCALL_FUNCTION() in a function that has a probe of its own says the same thing twice. */
static bool is_echo(const struct reading *reading, const struct live_node *node)
{
	const struct live_function *caller;

	if (!node->function->whole || node->parent == PROFILE_NONE)
		return false;
	caller = estimate_node(reading->estimate, node->parent)->function;
	return caller->address && !strcmp(caller->name, node->function->name);
}

static uint32_t outside_path(struct reading *reading)
{
	return profile_path(reading->profile, reading->thread, PROFILE_NONE,
			    live_function_index(reading->live->outside, reading->profile));
}

/* The path that counts the calls of node @index, or PROFILE_NONE if it is left out. */
static uint32_t add_path(struct reading *reading, uint32_t index)
{
	const struct live_node *node = estimate_node(reading->estimate, index);
	struct profile *profile = reading->profile;
	uint32_t parent =
		node->parent == PROFILE_NONE ? PROFILE_NONE : reading->paths[node->parent];
	uint32_t function;

	if (node->flags & NODE_MERGED && parent == PROFILE_NONE)
		parent = profile_merged_root(profile, reading->thread);
	reading->paths[index] = parent;
	if (!index || node->function->hidden)
		return PROFILE_NONE;
	if (is_echo(reading, node)) {
		node->function->echoes = true;
		return PROFILE_NONE;
	}

	function = live_function_index(node->function, profile);
	if (node->function->totals.probes > 0 || reading->live->header->troubles & SEGMENT_FULL)
		profile->functions[function].flags |= FUNCTION_ESTIMATED;
	if (node->flags & NODE_FOLDED && parent != PROFILE_NONE)
		return profile_folded_path(profile, reading->thread, parent, function);
	reading->paths[index] = profile_path(profile, reading->thread, parent, function);
	return reading->paths[index];
}

static void add_costs(struct reading *reading, uint32_t index)
{
	const struct estimate_row *row = &reading->estimate->rows[index];
	const struct estimate_cell *cells = estimate_cells(reading->estimate, index);
	const struct live *live = reading->live;
	uint32_t path = reading->paths[index];
	struct profile_cost *costs;

	if (estimate_node(reading->estimate, index)->context != index)
		return;
	if (path == PROFILE_NONE) {
		if (cells->self.self <= (index ? 0 : OUTSIDE_SHARE * reading->estimate->self))
			return;
		path = outside_path(reading);
	}
	reading->profile->paths[path].off_cpu_ns += live_count(live_ns(live, row->off_cpu));
	reading->profile->paths[path].samples += row->samples;
	costs = profile_costs(reading->profile, path);
	for (unsigned int i = 0; i < live->settings.plan.count; i++) {
		struct profile_cost cost = cells[i].self;

		if (reading->events[i] == PROFILE_NONE)
			continue;
		costs[reading->events[i]].self += cost.self;
		costs[reading->events[i]].variance += cost.variance;
		reading->profile->paths[path].missed |= (row->missed >> i & 1)
							<< reading->events[i];
	}
}

static void add_tree(struct reading *reading)
{
	const struct estimate *estimate = reading->estimate;

	reading->paths = g_new(uint32_t, estimate->count);
	for (uint32_t i = 0; i < estimate->count; i++) {
		uint32_t path = add_path(reading, i);

		if (path != PROFILE_NONE) {
			reading->profile->paths[path].calls += estimate->rows[i].calls;
			reading->profile->paths[path].timed_calls += estimate->rows[i].timed_calls;
		}
		add_costs(reading, i);
	}
}

/* @threads maps a thread's id to its index plus 1, for the trees of its signal handlers. */
static uint32_t add_thread(struct reading *reading, uint32_t process, GHashTable *threads)
{
	const struct live *live = reading->live;
	const struct live_tree *tree = reading->estimate->tree;
	struct segment_tree shared = *live_shared_tree(live, tree);
	void *tid = GINT_TO_POINTER(shared.tid), *known = g_hash_table_lookup(threads, tid);
	bool polled = tree->name && tree->pending.timer == shared.timer;
	g_autofree char *name = polled ? g_strchomp(g_strdup(tree->name))
				       : g_strndup(shared.name, sizeof(shared.name));
	struct profile *profile = reading->profile;
	uint32_t thread;

	if (known && shared.flags & TREE_NESTED)
		return GPOINTER_TO_UINT(known) - 1;
	/* The main thread is the one that goes on through exec. */
	if (shared.tid == live->pid)
		thread = profile_thread(profile, process, shared.tid, name);
	else
		thread = profile_thread_slot(
			profile, process, live->serial << 26 | tree->offset / 64, shared.tid, name);
	profile->threads[thread].folded = shared.folded;
	for (unsigned int i = 1; i < live->settings.plan.count; i++)
		if (shared.lacks & 1U << i && reading->events[i] != PROFILE_NONE)
			profile->threads[thread].lacks |= 1U << reading->events[i];
	profile->known_causes |= shared.causes & ((1 << PROFILE_CAUSES) - 1);
	if (shared.sample_period)
		profile->sample_hz =
			MAX(profile->sample_hz,
			    MIN(live->settings.plan.tick_hz / shared.sample_period, UINT32_MAX));
	g_hash_table_insert(threads, tid, GUINT_TO_POINTER(thread + 1));
	return thread;
}

static void add_pcs(struct live *live, unsigned int table, struct profile *profile)
{
	uint32_t count = segment_pcs(table);
	const struct segment_pc *pcs =
		live_at(live, live->header->pcs[table], count * sizeof(*pcs));

	for (uint32_t i = 0; pcs && i < count; i++) {
		struct segment_pc pc = pcs[i];
		const struct live_module *module = pc.samples ? live_module(live, pc.module) : NULL;
		uint64_t address = module ? pc.address - module->bias : 0;

		if (module && module->binary && binary_symbol_at(module->binary, address))
			profile_add_pc(profile, binary_intern(module->binary, address, profile),
				       address, pc.samples);
	}
}

static void add_header(struct reading *reading, const struct estimate *estimates)
{
	const struct live *live = reading->live;
	const struct percall_plan *plan = &live->settings.plan;
	struct profile *profile = reading->profile;

	profile->mode = live->settings.mode == SEGMENT_EXACT ? PROFILE_EXACT : PROFILE_AUTO;
	profile->source = profile_string(profile, percall_source_name(plan->source));
	profile->tick_hz = plan->tick_hz;
	profile->tick_step = MAX(plan->tick_step, 1);
	for (unsigned int i = 0; i < plan->count; i++) {
		uint32_t event = reading->events[i] = profile_event(profile, plan->events[i].name);

		if (event != PROFILE_NONE && live->trees->len)
			profile->events[event].coverage = estimate_coverage(live, estimates, i);
	}
}

/* All that the threads spent and no function was charged with. */
static double overhead_of(const struct live *live, const struct estimate *estimate)
{
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);

	return shared->flags & TREE_NESTED ? -estimate->self : estimate->ticks - estimate->self;
}

static void add_overhead(const struct live *live, const struct estimate *estimates,
			 struct profile *profile)
{
	double overhead = 0, calls = 0;

	for (unsigned int i = 0; i < live->trees->len; i++) {
		overhead += overhead_of(live, &estimates[i]);
		for (uint32_t node = 0; node < estimates[i].count; node++)
			calls += estimates[i].rows[node].calls;
	}
	if (overhead <= 0 || !calls)
		return;
	/* The mean over the calls of every process so far. */
	if (profile->probe_ticks > 0)
		calls += profile->overhead_ticks / profile->probe_ticks;
	profile->overhead_ticks += live_count(overhead);
	profile->probe_ticks = profile->overhead_ticks / calls;
}

static struct estimate *estimate_now(struct live *live)
{
	if (!live->ended)
		live_poll_threads(live);
	live_shape_update(live);
	for (unsigned int i = 0; i < live->functions->len; i++)
		((struct live_function *)live->functions->pdata[i])->index = PROFILE_NONE;
	return estimates_make(live);
}

void live_read(struct live *live, struct profile *profile, uint32_t process)
{
	g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
	struct reading reading = { .live = live, .profile = profile };
	struct estimate *estimates = estimate_now(live);

	add_header(&reading, estimates);
	for (unsigned int i = 0; i < live->trees->len; i++) {
		reading.estimate = &estimates[i];
		if (estimates[i].count < 2)
			continue;
		reading.thread = add_thread(&reading, process, by_tid);
		add_tree(&reading);
		g_array_append_val(readings, reading);
	}
	for (unsigned int i = 0; i < SEGMENT_PC_TABLES; i++)
		add_pcs(live, i, profile);
	profile->samples_lost += live_count(live->header->lost_samples);
	if (readings->len)
		live_add_calls((struct reading *)readings->data, readings->len);
	add_overhead(live, estimates, profile);
	live_add_notes(live, profile);
	for (unsigned int i = 0; i < readings->len; i++)
		g_free(g_array_index(readings, struct reading, i).paths);
	estimates_free(live, estimates);
}

void live_cost(struct live *live, uint64_t *ticks, uint64_t *overhead_ticks)
{
	live_trees_update(live);
	*ticks = *overhead_ticks = 0;
	for (unsigned int i = 0; i < live->trees->len; i++) {
		const struct live_tree *tree = live->trees->pdata[i];
		const struct segment_tree *shared = live_shared_tree(live, tree);

		if (shared->flags & TREE_NESTED)
			continue;
		*ticks += shared->ticks + live_pending(live, tree).ticks;
		*overhead_ticks +=
			shared->overhead + MAX(shared->untimed_cost, shared->sampled_probes);
	}
}
