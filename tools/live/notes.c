// SPDX-License-Identifier: MIT
/* Says what a process could not record, and why. */
#include "tools/events/events.h"
#include "tools/live/internal.h"

static const struct {
	enum segment_trouble trouble;
	const char *text;
} troubles[] = {
	{ SEGMENT_FULL,
	  "The memory to record in filled up, or reached its share of ulimit -v. Later paths were merged, and some per-call figures are missing." },
	{ SEGMENT_NO_MEMORY,
	  "A process ran out of memory to record in (see ulimit -v and -d), so some of its calls are missing or were not timed." },
	{ SEGMENT_TOO_DEEP,
	  "Calls nested more than 8 million deep were counted, but their time went to their callers." },
	{ SEGMENT_NO_SAMPLER,
	  "A thread took no samples (perf is denied, and timer signals are too, or its stack may be too small for them), so the self times of short functions are rough, and rare stalls may be missing." },
	{ SEGMENT_CONFINED,
	  "A process gave itself a seccomp filter that could kill it for what probes do, so its recording ended there. --mode sample can go on." },
	{ SEGMENT_PREEMPTED,
	  "A thread switches stacks in a signal handler, which probes cannot follow, so its recording ended there. --mode sample can go on." },
	{ SEGMENT_UNKNOWN_PROBES,
	  "A process had no memory to keep track of all its probes, so some of their time counts as the program's." },
	{ SEGMENT_EVICTED,
	  "Another user of the PMU took a counter away for a while, so hardware counts are too low." },
};

static void note_unbalanced(const struct segment_unbalanced *entry, struct profile *profile)
{
	g_autofree char *name = g_strndup(entry->name, sizeof(entry->name));
	g_autofree char *file = g_strndup(entry->file, sizeof(entry->file));

	if (*name)
		profile_note(
			profile,
			"Unbalanced: PERCALL_BEGIN(\"%s\") at %s:%u was left without a PERCALL_END() in the same function, and was ended there.",
			name, file, entry->line);
	else
		profile_note(
			profile,
			"Unbalanced: PERCALL_END() at %s:%u had no open PERCALL_BEGIN, and was ignored.",
			file, entry->line);
}

static void note_lesser_threads(const struct live *live, struct profile *profile)
{
	const struct percall_plan *plan = &live->settings.plan;
	g_autofree char *cause = NULL;
	unsigned int count = 0, lacking = 0;
	int error = 0;

	for (unsigned int i = 0; i < live->trees->len; i++) {
		const struct segment_tree *shared = live_shared_tree(live, live->trees->pdata[i]);
		int own = shared->error;

		if (own >= 0 || own < -4095 || shared->flags & TREE_NESTED)
			continue;
		error = own;
		count++;
		lacking += shared->lacks != 0;
	}
	if (!count || !live->ended)
		return;
	cause = events_explain(plan->source, error);
	profile_note(profile, "%u of a process's threads could not use the %s source (%s), and %s.",
		     count, percall_source_name(plan->source), cause,
		     lacking ? "counted fewer events" : "took their ticks from a lesser one");
}

bool live_lost_calls(const struct live *live)
{
	const struct segment_header *header = live->header;

	return live->lapsed || header->lost_threads || header->lost_calls ||
	       header->troubles & (SEGMENT_NO_MEMORY | SEGMENT_CONFINED | SEGMENT_PREEMPTED);
}

void live_add_notes(const struct live *live, struct profile *profile)
{
	const struct segment_header *header = live->header;

	for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++)
		if (header->troubles & troubles[i].trouble)
			profile_note(profile, "%s", troubles[i].text);
	for (int i = 0; i < SEGMENT_UNBALANCED; i++)
		if (READ_ONCE(header->unbalanced[i].times))
			note_unbalanced(&header->unbalanced[i], profile);
	if (profile->capped && header->paths >= live->settings.max_paths / 4 * 3)
		profile_note(
			profile,
			"There were more call paths than the cap of %u allows (--max-paths). All calls and self times are kept; totals are lower bounds.",
			live->settings.max_paths);
	if (header->lost_threads)
		profile_note(profile,
			     "Some threads found no memory to record in, and are missing.");
	if (header->lost_calls)
		profile_note(
			profile,
			"Some calls are missing: they found no memory to be counted in, or were in signal handlers that interrupted probes five deep.");
	if (header->nr_spans > SEGMENT_SPANS)
		profile_note(profile, "The timeline holds the latest %u calls of each process.",
			     SEGMENT_SPANS);
	if (live->lapsed)
		profile_note(
			profile,
			"Recording paused while percall was stopped for over %d seconds, so counts are partial.",
			SEGMENT_LEASE_SECONDS);
	note_lesser_threads(live, profile);
}
