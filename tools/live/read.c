// SPDX-License-Identifier: MIT
/* Adds what a segment holds to a profile. */
#include "tools/live/estimate.h"

/* Time outside every probe gets a row once it is this much of a thread's. */
#define OUTSIDE_SHARE 0.005

/**
 * struct reading - one tree on its way into a profile
 * @events:	the profile's index for each event of the plan
 * @paths:	for each node, its path; or that of the caller which takes its place
 */
struct reading {
	struct live *live;
	struct profile *profile;
	uint32_t events[PERCALL_MAX_EVENTS];
	const struct estimate *estimate;
	uint32_t thread;
	uint32_t *paths;
};

static uint64_t since_start_ns(const struct reading *reading, uint64_t timer)
{
	const struct live *live = reading->live;
	int64_t late = reading->profile->start_ns ? live->start_ns - reading->profile->start_ns : 0;

	return live_count(late + live_ns(live, (int64_t)(timer - live->start_timer)));
}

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
	if (node->function->totals.probes > 0)
		profile->functions[function].flags |= FUNCTION_ESTIMATED;
	if (reading->live->lapsed)
		profile->functions[function].flags |= FUNCTION_PARTIAL;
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
	}
}

static void add_histogram(struct reading *reading, uint32_t function, uint32_t series,
			  uint32_t offset)
{
	const struct segment_histogram *shared =
		LIVE_AT(reading->live, struct segment_histogram, offset);
	struct histogram_bin bins[BUCKET_COUNT];
	uint32_t count = 0, first, last;
	uint64_t min, max;

	if (!shared || series == PROFILE_NONE)
		return;
	min = shared->min;
	max = shared->max;
	first = bucket_of(min);
	last = bucket_of(max);
	for (uint32_t row = first / BUCKETS_PER_ROW; row <= last / BUCKETS_PER_ROW; row++) {
		const uint64_t *weights = live_at(reading->live, shared->rows[row],
						  BUCKETS_PER_ROW * sizeof(*weights));
		uint32_t start = row * BUCKETS_PER_ROW,
			 end = MIN(start + BUCKETS_PER_ROW, last + 1);

		for (uint32_t bucket = MAX(start, first); weights && bucket < end; bucket++) {
			bins[count] = (struct histogram_bin){ bucket, weights[bucket - start] };
			count += bins[count].weight != 0;
		}
	}
	if (count)
		histogram_add_bins(
			profile_histogram(reading->profile, reading->thread, function, series),
			bins, count, min, max);
}

static void add_slow_calls(struct reading *reading, const struct segment_function *shared)
{
	for (int i = 0; i < SEGMENT_SLOW_CALLS; i++) {
		struct segment_slow_call call = shared->slow_calls[i];
		uint32_t node = live_node_index(reading->live, reading->estimate->tree, call.node);

		if (node >= reading->estimate->count || reading->paths[node] == PROFILE_NONE)
			continue;
		profile_add_slow_call(
			reading->profile,
			&(struct profile_slow_call){
				.path = reading->paths[node],
				.causes = call.causes & ((1 << PROFILE_CAUSES) - 1),
				.ticks = call.ticks,
				.off_cpu_ns = live_count(live_ns(reading->live, call.off_cpu)),
				.when_ns = since_start_ns(reading, call.timer),
			});
	}
}

static bool is_shown(const struct live_function *function)
{
	return function->index != PROFILE_NONE && !function->echoes;
}

static void add_record(struct reading *reading, const struct live_record *record)
{
	unsigned int events = reading->live->settings.plan.count;
	const struct segment_function *shared =
		live_at(reading->live, record->offset,
			sizeof(*shared) + (events + SEGMENT_CAUSES) * sizeof(*shared->histograms));

	if (!shared || !is_shown(record->function))
		return;
	for (unsigned int i = 0; i < events + SEGMENT_CAUSES; i++)
		add_histogram(reading, record->function->index,
			      i < events ? reading->events[i] : PROFILE_DISTURBED(i - events),
			      READ_ONCE(shared->histograms[i]));
	add_slow_calls(reading, shared);
}

/* The segment is far larger than the caches, so each step of the way to the buckets goes ahead. */
static void prefetch_records(const struct live *live, const GArray *records, unsigned int next)
{
	const struct live_record *ahead = &g_array_index(records, struct live_record, next);
	const struct segment_function *function;
	const struct segment_histogram *histogram;

	if (next + 6 >= records->len)
		return;
	for (size_t at = 0; at <= sizeof(*function); at += 64)
		__builtin_prefetch(live->base + ahead[6].offset + at);
	for (int step = 4; step; step -= 2) {
		function = live_at(live, ahead[step].offset, sizeof(*function) + sizeof(uint32_t));
		histogram =
			function ? LIVE_AT(live, struct segment_histogram, function->histograms[0])
				 : NULL;
		if (histogram && step == 4) {
			__builtin_prefetch(histogram);
			__builtin_prefetch(&histogram->rows[12]);
		}
		for (uint32_t row = 0; histogram && step == 2 && row < 12; row++)
			for (size_t at = 0;
			     histogram->rows[row] && at < BUCKETS_PER_ROW * sizeof(uint64_t);
			     at += 64)
				__builtin_prefetch(live->base + histogram->rows[row] + at);
	}
}

static void add_tree(struct reading *reading)
{
	const struct estimate *estimate = reading->estimate;
	g_autofree uint32_t *paths = g_new(uint32_t, estimate->count);

	reading->paths = paths;
	for (uint32_t i = 0; i < estimate->count; i++) {
		uint32_t path = add_path(reading, i);

		if (path != PROFILE_NONE) {
			reading->profile->paths[path].calls += estimate->rows[i].calls;
			reading->profile->paths[path].timed_calls += estimate->rows[i].timed_calls;
		}
		add_costs(reading, i);
	}
	for (unsigned int i = 0; i < estimate->tree->records->len; i++) {
		prefetch_records(reading->live, estimate->tree->records, i);
		add_record(reading, &g_array_index(estimate->tree->records, struct live_record, i));
	}
	reading->paths = NULL;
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

static void add_pcs(struct live *live, struct profile *profile)
{
	const struct segment_pc *pcs = live_at(live, live->header->pcs, SEGMENT_PCS * sizeof(*pcs));

	for (uint32_t i = 0; pcs && i < SEGMENT_PCS; i++) {
		struct segment_pc pc = pcs[i];
		const struct live_module *module = pc.samples ? live_module(live, pc.module) : NULL;
		uint64_t address = module ? pc.address - module->bias : 0;

		if (module && module->binary && binary_symbol_at(module->binary, address))
			profile_add_pc(profile, binary_intern(module->binary, address, profile),
				       address, pc.samples);
	}
}

/* @threads maps a tree's offset to its thread's index plus 1. */
static void add_spans(struct reading *reading, GHashTable *threads)
{
	struct live *live = reading->live;
	const struct segment_span *spans =
		live_at(live, live->header->spans, SEGMENT_SPANS * sizeof(*spans));
	uint64_t end = live->header->nr_spans;

	for (uint64_t i = end - MIN(end, SEGMENT_SPANS); spans && i < end; i++) {
		struct segment_span span = spans[i % SEGMENT_SPANS];
		void *thread = g_hash_table_lookup(threads, GUINT_TO_POINTER(span.tree));
		const struct live_function *function =
			LIVE_AT(live, struct segment_function, span.function)
				? live_function(live, span.function)
				: NULL;

		if (!thread || !function || !is_shown(function) || span.end < span.start)
			continue;
		profile_add_span(reading->profile,
				 &(struct profile_span){
					 .thread = GPOINTER_TO_UINT(thread) - 1,
					 .function = function->index,
					 .depth = span.depth,
					 .start_ns = since_start_ns(reading, span.start),
					 .duration_ns = since_start_ns(reading, span.end) -
							since_start_ns(reading, span.start),
				 });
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
	g_autoptr(GHashTable) by_tree = g_hash_table_new(NULL, NULL);
	struct reading reading = { .live = live, .profile = profile };
	struct estimate *estimates = estimate_now(live);

	add_header(&reading, estimates);
	for (unsigned int i = 0; i < live->trees->len; i++) {
		reading.estimate = &estimates[i];
		if (estimates[i].count < 2)
			continue;
		reading.thread = add_thread(&reading, process, by_tid);
		g_hash_table_insert(by_tree, GUINT_TO_POINTER(estimates[i].tree->offset),
				    GUINT_TO_POINTER(reading.thread + 1));
		add_tree(&reading);
	}
	add_pcs(live, profile);
	add_spans(&reading, by_tree);
	add_overhead(live, estimates, profile);
	live_add_notes(live, profile);
	estimates_free(live, estimates);
}

void live_each_function(struct live *live,
			void (*visit)(void *context, uint64_t key, uint64_t calls,
				      uint64_t self_ticks),
			void *context)
{
	live_shape_update(live);
	estimates_free(live, estimates_make(live));
	for (unsigned int i = 0; i < live->functions->len; i++) {
		const struct live_function *function = live->functions->pdata[i];

		if (function != live->outside)
			visit(context, function->key, live_count(function->totals.calls),
			      live_count(function->totals.self));
	}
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
