// SPDX-License-Identifier: MIT
/* The interval between two snapshots of one recording. */
#include "tools/profile/internal.h"

#define LOOK_AHEAD 8

static void take(uint64_t *from, uint64_t amount)
{
	*from -= MIN(*from, amount);
}

/* A thread that has ended since is now part of the one with no tid. */
static uint32_t find_thread(const struct profile *profile, const struct profile *earlier,
			    uint32_t thread)
{
	struct profile_thread key = earlier->threads[thread];

	key.process = profile_find_process(profile, &earlier->processes[key.process]);
	thread = profile_find_thread(profile, &key);
	if (thread != PROFILE_NONE)
		return thread;
	for (thread = 0; thread < profile->nr_threads; thread++)
		if (profile->threads[thread].process == key.process &&
		    !profile->threads[thread].tid)
			return thread;
	return PROFILE_NONE;
}

/* Where each entry of the earlier profile is in the later one; PROFILE_NONE matches nothing. */
struct mapping {
	uint32_t events[PROFILE_MAX_EVENTS];
	uint32_t *threads;
	uint32_t *functions;
};

static void subtract_paths(struct profile *profile, const struct profile *earlier,
			   const struct mapping *map)
{
	g_autofree uint32_t *paths = g_new(uint32_t, earlier->nr_paths + 1);

	for (uint32_t i = 0; i < earlier->nr_paths; i++) {
		struct profile_path old = earlier->paths[i], *path;
		bool root = old.parent == PROFILE_NONE;

		old.parent = root ? PROFILE_NONE : paths[old.parent];
		old.thread = map->threads[old.thread];
		old.function = map->functions[old.function];
		paths[i] = root || old.parent != PROFILE_NONE ? profile_find_path(profile, &old)
							      : PROFILE_NONE;
		if (paths[i] == PROFILE_NONE)
			continue;

		path = &profile->paths[paths[i]];
		take(&path->calls, old.calls);
		take(&path->timed_calls, old.timed_calls);
		take(&path->off_cpu_ns, old.off_cpu_ns);
		take(&path->samples, old.samples);
		for (uint32_t event = 0; event < earlier->nr_events; event++) {
			const struct profile_cost *before = &profile_costs(earlier, i)[event];
			struct profile_cost *cost;

			if (map->events[event] == PROFILE_NONE)
				continue;
			cost = &profile_costs(profile, paths[i])[map->events[event]];
			take(&cost->self, before->self);
			cost->variance = MAX(cost->variance - before->variance, 0);
		}
	}
}

/* Snapshots list histograms in one order, with a few new ones between. That spares an index. */
static uint32_t find_distribution(const struct profile *profile,
				  const struct profile_distribution *key, uint32_t from)
{
	for (uint32_t at = from; at < MIN(from + LOOK_AHEAD, profile->nr_distributions); at++) {
		const struct profile_distribution *next = &profile->distributions[at];

		if (next->thread == key->thread && next->function == key->function &&
		    next->series == key->series)
			return at;
	}
	return profile_find_distribution(profile, key);
}

static void subtract_details(struct profile *profile, const struct profile *earlier,
			     const struct mapping *map)
{
	for (uint32_t i = 0, at = PROFILE_NONE; i < earlier->nr_distributions; i++) {
		struct profile_distribution old = earlier->distributions[i];

		old.thread = map->threads[old.thread];
		old.function = map->functions[old.function];
		if (old.series < PROFILE_MAX_EVENTS)
			old.series = map->events[old.series];
		at = find_distribution(profile, &old, at + 1);
		if (at != PROFILE_NONE)
			histogram_subtract(&profile->distributions[at].histogram, &old.histogram);
	}
	for (uint32_t i = 0; i < earlier->nr_pcs; i++) {
		struct profile_pc old = earlier->pcs[i];
		uint32_t at;

		old.function = map->functions[old.function];
		at = profile_find_pc(profile, &old);
		if (at != PROFILE_NONE)
			take(&profile->pcs[at].samples, old.samples);
	}
}

/* Moves the start by @skip_ns, and drops the single calls that lie before it. */
static void start_later(struct profile *profile, uint64_t skip_ns)
{
	uint32_t calls = 0, spans = 0;

	for (uint32_t i = 0; i < profile->nr_slow_calls; i++) {
		struct profile_slow_call call = profile->slow_calls[i];

		if (call.when_ns < skip_ns)
			continue;
		call.when_ns -= skip_ns;
		profile->slow_calls[calls++] = call;
	}
	for (uint32_t i = 0; i < profile->nr_spans; i++) {
		struct profile_span span = profile->spans[i];
		uint64_t end_ns = span.start_ns + span.duration_ns;

		if (end_ns <= skip_ns)
			continue;
		take(&span.start_ns, skip_ns);
		span.duration_ns = end_ns - skip_ns - span.start_ns;
		profile->spans[spans++] = span;
	}
	profile->nr_slow_calls = calls;
	profile->nr_spans = spans;
	profile->start_ns += skip_ns;
	take(&profile->duration_ns, skip_ns);
}

void profile_subtract(struct profile *profile, const struct profile *earlier)
{
	g_autofree uint32_t *threads = g_new(uint32_t, earlier->nr_threads + 1);
	g_autofree uint32_t *functions = g_new(uint32_t, earlier->nr_functions + 1);
	struct mapping map = { .threads = threads, .functions = functions };

	for (uint32_t i = 0; i < earlier->nr_events; i++)
		map.events[i] = profile_find_event(profile, earlier->events[i].name);
	for (uint32_t i = 0; i < earlier->nr_threads; i++)
		threads[i] = find_thread(profile, earlier, i);
	for (uint32_t i = 0; i < earlier->nr_functions; i++)
		functions[i] = profile_find_function(profile, earlier, i);

	subtract_paths(profile, earlier, &map);
	subtract_details(profile, earlier, &map);
	take(&profile->samples_lost, earlier->samples_lost);
	take(&profile->samples_broken, earlier->samples_broken);
	take(&profile->overhead_ticks, earlier->overhead_ticks);
	start_later(profile, earlier->duration_ns);
}
