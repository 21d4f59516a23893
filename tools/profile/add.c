// SPDX-License-Identifier: MIT
/* Adding one profile to another. */
#include "tools/profile/edit.h"
#include "tools/profile/internal.h"

/* Where each entry of the profile being added went. */
struct mapping {
	uint32_t events[PROFILE_MAX_EVENTS];
	const uint32_t *threads;
	uint32_t *functions;
	uint32_t *paths;
	int64_t shift_ns; /* from its start to ours */
};

void profile_copy_header(struct profile *profile, const struct profile *other)
{
	profile->mode = other->mode;
	profile->source = profile_string(profile, other->source);
	profile->tick_hz = other->tick_hz;
	profile->tick_step = other->tick_step;
	profile->known_causes = other->known_causes;
	profile->off_cpu_unknown = other->off_cpu_unknown;
	profile->command = profile_string(profile, other->command);
	profile->host = profile_string(profile, other->host);
	profile->rank = other->rank;
	profile->start_ns = other->start_ns;
	profile->duration_ns = other->duration_ns;
	profile->end = other->end;
	profile->end_status = other->end_status;
}

static void add_events(struct profile *profile, const struct profile *other, struct mapping *map)
{
	uint32_t had = (1U << profile->nr_events) - 1, has = 0;
	g_autofree bool *receives = g_new0(bool, profile->nr_threads + 1);

	for (uint32_t i = 0; i < other->nr_events; i++) {
		uint32_t event = profile_event(profile, other->events[i].name);

		map->events[i] = event;
		if (event == PROFILE_NONE)
			continue;
		has |= 1U << event;
		profile->events[event].coverage =
			MIN(profile->events[event].coverage, other->events[i].coverage);
	}
	for (uint32_t i = 0; i < other->nr_threads; i++) {
		struct profile_thread *thread = &profile->threads[map->threads[i]];

		receives[map->threads[i]] = true;
		thread->lacks |= had & ~has;
		for (uint32_t event = 0; event < other->nr_events; event++)
			if (other->threads[i].lacks & 1U << event &&
			    map->events[event] != PROFILE_NONE)
				thread->lacks |= 1U << map->events[event];
	}
	for (uint32_t i = 0; i < profile->nr_threads; i++)
		if (!receives[i])
			profile->threads[i].lacks |= has & ~had;
}

static void add_functions(struct profile *profile, const struct profile *other, struct mapping *map)
{
	g_autofree uint32_t *modules = g_new(uint32_t, other->nr_modules + 1);

	for (uint32_t i = 0; i < other->nr_modules; i++)
		modules[i] =
			profile_module(profile, other->modules[i].path, other->modules[i].build_id);

	for (uint32_t i = 0; i < other->nr_functions; i++) {
		const struct profile_function *from = &other->functions[i];
		struct profile_function *to;

		map->functions[i] = profile_function(profile, modules[from->module], from->name,
						     from->signature, from->address);
		to = &profile->functions[map->functions[i]];
		to->flags |= from->flags;
		to->size = MAX(to->size, from->size);
		if (!*to->file) {
			to->file = profile_string(profile, from->file);
			to->line = from->line;
		}
		if (!*to->skip_reason)
			to->skip_reason = profile_string(profile, from->skip_reason);
	}
}

static void add_paths(struct profile *profile, const struct profile *other, struct mapping *map)
{
	for (uint32_t i = 0; i < other->nr_paths; i++) {
		const struct profile_path *from = &other->paths[i];
		const struct profile_cost *costs = profile_costs(other, i);
		uint32_t parent =
			from->parent == PROFILE_NONE ? PROFILE_NONE : map->paths[from->parent];
		uint32_t path = (from->folded ? profile_folded_path : profile_path)(
			profile, map->threads[from->thread], parent,
			map->functions[from->function]);
		struct profile_path *to = &profile->paths[path];

		map->paths[i] = path;
		to->calls += from->calls;
		to->timed_calls += from->timed_calls;
		to->off_cpu_ns += from->off_cpu_ns;
		to->samples += from->samples;
		for (uint32_t event = 0; event < other->nr_events; event++) {
			struct profile_cost *cost;

			if (map->events[event] == PROFILE_NONE)
				continue;
			cost = &profile_costs(profile, path)[map->events[event]];
			cost->self += costs[event].self;
			cost->variance += costs[event].variance;
			to->missed |= (from->missed >> event & 1) << map->events[event];
		}
	}
}

static uint64_t shifted(const struct mapping *map, uint64_t ns)
{
	return MAX((int64_t)(ns + map->shift_ns), 0);
}

/* Of many profiles' calls few are among the slowest, and those that cannot be are not added. */
static void add_slow_calls(struct profile *profile, const struct profile *other,
			   const struct mapping *map)
{
	g_autofree struct rivals {
		uint32_t count;
		uint64_t fastest;
	} *rivals = g_new0(struct rivals, profile->nr_functions + 1);

	for (uint32_t i = 0; i < profile->nr_slow_calls; i++) {
		const struct profile_slow_call *call = &profile->slow_calls[i];
		struct rivals *own = &rivals[profile->paths[call->path].function];

		if (own->count < PROFILE_SLOW_CALLS)
			own->fastest = own->count++ ? MIN(own->fastest, call->ticks) : call->ticks;
	}
	for (uint32_t i = 0; i < other->nr_slow_calls; i++) {
		struct profile_slow_call call = other->slow_calls[i];
		const struct rivals *own =
			&rivals[map->functions[other->paths[call.path].function]];

		if (own->count == PROFILE_SLOW_CALLS && call.ticks < own->fastest)
			continue;
		call.path = map->paths[call.path];
		call.when_ns = shifted(map, call.when_ns);
		profile_add_slow_call(profile, &call);
	}
}

static void add_details(struct profile *profile, const struct profile *other,
			const struct mapping *map)
{
	for (uint32_t i = 0; i < other->nr_distributions; i++) {
		const struct profile_distribution *from = &other->distributions[i];
		uint32_t series = from->series < PROFILE_MAX_EVENTS ? map->events[from->series]
								    : from->series;

		if (series != PROFILE_NONE)
			histogram_add(profile_histogram(profile, map->threads[from->thread],
							map->functions[from->function], series),
				      &from->histogram);
	}
	add_slow_calls(profile, other, map);
	for (uint32_t i = 0; i < other->nr_pcs; i++)
		profile_add_pc(profile, map->functions[other->pcs[i].function],
			       other->pcs[i].address, other->pcs[i].samples);
	for (uint32_t i = 0; i < other->nr_spans; i++) {
		struct profile_span span = other->spans[i];

		span.thread = map->threads[span.thread];
		span.function = map->functions[span.function];
		span.start_ns = shifted(map, span.start_ns);
		profile_add_span(profile, &span);
	}
}

static void widen(struct profile_range *range, const struct profile_range *other)
{
	range->min = MIN(range->min, other->min);
	if (other->max > range->max ||
	    (other->max == range->max && other->max_rank < range->max_rank)) {
		range->max = other->max;
		range->max_rank = other->max_rank;
	}
}

static void add_spread(struct profile_spread *spread, const struct profile_spread *other)
{
	if (!spread->ranks) {
		*spread = *other;
	} else if (other->ranks) {
		spread->ranks += other->ranks;
		widen(&spread->self, &other->self);
		widen(&spread->total, &other->total);
	}
}

struct profile_spread *profile_spread(struct profile *profile, uint32_t function)
{
	while (profile->nr_spreads < profile->nr_functions)
		PROFILE_APPEND(profile, spreads);
	return &profile->spreads[function];
}

static void add_spreads(struct profile *profile, const struct profile *other,
			const struct mapping *map)
{
	if (!other->nr_ranks)
		return;
	profile->nr_ranks += other->nr_ranks;
	add_spread(&profile->whole, &other->whole);
	for (uint32_t i = 0; i < other->nr_spreads; i++)
		add_spread(profile_spread(profile, map->functions[i]), &other->spreads[i]);
}

int profile_compare_slow_calls(const void *left, const void *right)
{
	const struct profile_slow_call *a = left, *b = right;

	if (a->ticks != b->ticks)
		return a->ticks < b->ticks ? 1 : -1;
	return (a->when_ns > b->when_ns) - (a->when_ns < b->when_ns);
}

void profile_trim_slow_calls(struct profile *profile)
{
	g_autofree uint8_t *kept = g_new0(uint8_t, profile->nr_functions + 1);
	uint32_t count = 0;

	if (!profile->nr_slow_calls)
		return;
	qsort(profile->slow_calls, profile->nr_slow_calls, sizeof(*profile->slow_calls),
	      profile_compare_slow_calls);
	for (uint32_t i = 0; i < profile->nr_slow_calls; i++) {
		uint32_t function = profile->paths[profile->slow_calls[i].path].function;

		if (kept[function] < PROFILE_SLOW_CALLS) {
			kept[function]++;
			profile->slow_calls[count++] = profile->slow_calls[i];
		}
	}
	profile->nr_slow_calls = count;
}

void profile_add_to_threads(struct profile *profile, const struct profile *other,
			    const uint32_t *threads)
{
	g_autofree uint32_t *functions = g_new0(uint32_t, other->nr_functions + 1);
	g_autofree uint32_t *paths = g_new(uint32_t, other->nr_paths + 1);
	struct mapping map = { .threads = threads, .functions = functions, .paths = paths };

	if (profile->start_ns && other->start_ns)
		map.shift_ns = other->start_ns - profile->start_ns;
	if (other->sample_hz > profile->sample_hz) {
		profile->sample_hz = other->sample_hz;
		profile->sample_event = profile_string(profile, other->sample_event);
	}
	profile->samples_lost += other->samples_lost;
	profile->samples_broken += other->samples_broken;
	profile->overhead_ticks += other->overhead_ticks;
	profile->probe_ticks = MAX(profile->probe_ticks, other->probe_ticks);
	profile->capped |= other->capped;
	for (uint32_t i = 0; i < other->nr_notes; i++)
		profile_note(profile, "%s", other->notes[i]);

	add_events(profile, other, &map);
	add_functions(profile, other, &map);
	add_paths(profile, other, &map);
	add_details(profile, other, &map);
	add_spreads(profile, other, &map);
	/* Only when half would go, so that no call is sorted more than a few times. */
	if (profile->nr_slow_calls > 2ULL * PROFILE_SLOW_CALLS * profile->nr_functions)
		profile_trim_slow_calls(profile);
}

void profile_add(struct profile *profile, const struct profile *other)
{
	g_autofree uint32_t *processes = g_new(uint32_t, other->nr_processes + 1);
	g_autofree uint32_t *threads = g_new(uint32_t, other->nr_threads + 1);

	if (!profile->tick_hz)
		profile_copy_header(profile, other);
	for (uint32_t i = 0; i < other->nr_processes; i++) {
		const struct profile_process *from = &other->processes[i];
		struct profile_process *to;

		processes[i] =
			profile_process(profile, from->pid, *from->command ? from->command : NULL);
		to = &profile->processes[processes[i]];
		to->parent = from->parent ?: to->parent;
		to->rank = MAX(to->rank, from->rank);
	}
	for (uint32_t i = 0; i < other->nr_threads; i++) {
		const struct profile_thread *from = &other->threads[i];

		threads[i] = profile_keyed_thread(profile, processes[from->process], from->key,
						  from->tid, *from->name ? from->name : NULL);
		profile->threads[threads[i]].folded += from->folded;
	}
	profile_add_to_threads(profile, other, threads);
}

struct profile *profile_pool(const struct profile *profile)
{
	struct profile *pool = profile_new();

	pool->pooled = true;
	pool->nr_pooled = profile->nr_pooled;
	profile_add(pool, profile);
	return pool;
}

/* With the room that array_extend() expects. */
static void *array_copy(const void *array, size_t count, size_t size)
{
	return count ? memcpy(g_malloc_n(1UL << g_bit_storage(count - 1), size), array,
			      count * size)
		     : NULL;
}

/* top makes a copy at each refresh, so the large arrays are taken whole, with no look-ups. */
struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy = profile_new(), names = *profile;

	names.nr_paths = names.nr_distributions = names.nr_slow_calls = 0;
	copy->pooled = profile->pooled;
	copy->nr_pooled = profile->nr_pooled;
	profile_add(copy, &names);
	if (copy->nr_events != profile->nr_events || copy->nr_threads != profile->nr_threads ||
	    copy->nr_functions != profile->nr_functions) {
		/* A file may list one entry twice; the numbers change when they are joined. */
		profile_free(copy);
		copy = profile_new();
		profile_add(copy, profile);
		return copy;
	}
	copy->nr_paths = profile->nr_paths;
	copy->paths = array_copy(profile->paths, copy->nr_paths, sizeof(*copy->paths));
	copy->costs =
		array_copy(profile->costs, copy->nr_paths, copy->nr_events * sizeof(*copy->costs));
	copy->nr_slow_calls = profile->nr_slow_calls;
	copy->slow_calls =
		array_copy(profile->slow_calls, copy->nr_slow_calls, sizeof(*copy->slow_calls));
	copy->nr_distributions = profile->nr_distributions;
	copy->distributions = array_copy(profile->distributions, copy->nr_distributions,
					 sizeof(*copy->distributions));
	for (uint32_t i = 0; i < copy->nr_distributions; i++) {
		struct histogram *histogram = &copy->distributions[i].histogram;

		histogram->bins =
			g_memdup2(histogram->bins, histogram->nr_bins * sizeof(*histogram->bins));
	}
	return copy;
}
