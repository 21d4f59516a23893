// SPDX-License-Identifier: MIT
/* What the figures mean, in sentences. */
#include "tools/view/advice.h"
#include "tools/view/column.h"

#include <math.h>

/* A call and return, with the spills around them, cost about a tenth of this. */
#define INLINE_BELOW_NS 10
#define INLINE_FROM_CALLS 100000
#define INLINE_FROM_SHARE 0.01
#define CALL_NS 1.0

char *advice_end(const struct profile *profile)
{
	const char *signal_name;

	switch (profile->end) {
	case PROFILE_RUNNING:
		return g_strdup("still running");
	case PROFILE_DETACHED:
		return g_strdup("detached");
	case PROFILE_EXITED:
		return g_strdup_printf("exited with status %d", profile->end_status);
	case PROFILE_SIGNALED:
		signal_name = sigabbrev_np(profile->end_status);
		return signal_name ? g_strdup_printf("cut short by SIG%s", signal_name)
				   : g_strdup_printf("cut short by signal %d", profile->end_status);
	default:
		return g_strdup("cut short");
	}
}

double advice_overhead(const struct profile *profile)
{
	uint64_t ticks = 0;

	for (uint32_t path = 0; path < profile->nr_paths; path++)
		ticks += profile_costs(profile, path)[PROFILE_TICKS].self;
	return profile->overhead_ticks && ticks ? 100.0 * profile->overhead_ticks / ticks : NAN;
}

static void note_events(const struct profile *profile, GPtrArray *notes)
{
	g_autoptr(GString) turns = g_string_new(NULL);

	for (uint32_t event = 0; event < profile->nr_events; event++) {
		const char *name = profile->events[event].name;
		double coverage = profile->events[event].coverage;
		uint32_t lacking = 0;

		for (uint32_t i = 0; i < profile->nr_threads; i++)
			lacking += profile->threads[i].lacks >> event & 1;
		if (coverage <= 0)
			g_ptr_array_add(notes, g_strdup_printf("%s was not counted.", name));
		else if (coverage < 0.995)
			g_string_append_printf(turns, "%s%s %.0f%%", turns->len ? ", " : "", name,
					       100 * coverage);
		if (coverage > 0 && lacking)
			g_ptr_array_add(notes,
					g_strdup_printf("%s was not counted in %u of %u threads.",
							name, lacking, profile->nr_threads));
	}
	if (turns->len)
		g_ptr_array_add(notes,
				g_strdup_printf("Estimated from part of the run: %s.", turns->str));
}

static void note_count(GPtrArray *notes, uint64_t count, const char *one, const char *many,
		       const char *rest)
{
	if (count)
		g_ptr_array_add(notes, g_strdup_printf("%" G_GUINT64_FORMAT " %s %s", count,
						       count == 1 ? one : many, rest));
}

GPtrArray *advice_notes(const struct profile *profile)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	uint32_t skipped = 0, partial = 0;

	for (uint32_t i = 0; i < profile->nr_notes; i++)
		g_ptr_array_add(notes, g_strdup(profile->notes[i]));
	note_events(profile, notes);
	if (profile->capped)
		g_ptr_array_add(notes,
				g_strdup("Call paths past the cap were merged, so totals are "
					 "lower bounds; --max-paths raises the cap."));
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		if (profile->functions[i].flags & FUNCTION_PARTIAL)
			partial++;
		else if (profile->functions[i].flags & FUNCTION_SKIPPED)
			skipped++;
	}
	note_count(notes, profile->samples_lost, "sample was", "samples were", "lost.");
	note_count(notes, profile->samples_broken, "sample has", "samples have",
		   "an incomplete stack.");
	note_count(notes, partial, "function was", "functions were", "counted only in part.");
	note_count(notes, skipped, "function has", "functions have",
		   "no probe; 'percall report --view skipped' says why.");
	return notes;
}

bool advice_inline(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);
	double ns_per_tick = 1e9 / view->profile->tick_hz;

	if (row->kind != ROW_FUNCTION || row->calls < INLINE_FROM_CALLS ||
	    function->flags & FUNCTION_INLINED || !function->address)
		return false;
	if (!view_partial(view, row) &&
	    row->calls * CALL_NS < INLINE_FROM_SHARE * view->base[PROFILE_TICKS] * ns_per_tick)
		return false;
	return column_value(view, column_of(view, "mean", PROFILE_TICKS), row) * ns_per_tick <
	       INLINE_BELOW_NS;
}

char *advice_tail(struct view *view, uint32_t function, bool in_ticks)
{
	static const char *const verbs[] = { "were preempted", "faulted", "were interrupted" };
	g_autoptr(GString) seen = g_string_new(NULL);
	char from[UNIT_TEXT_SIZE];
	struct view_tail tail;

	if (!view_tail(view, function, &tail))
		return NULL;
	for (int cause = 0; cause < PROFILE_CAUSES; cause++)
		if (tail.share[cause] >= 0.005)
			g_string_append_printf(seen, "%s%.0f%% %s", seen->len ? " and " : "",
					       100 * tail.share[cause], verbs[cause]);
	for (int cause = 0; !(tail.disturbed >= 0.015 && seen->len) && cause < PROFILE_CAUSES;
	     cause++)
		if (!isnan(tail.share[cause]) && tail.share[cause] < 0.005)
			g_string_append_printf(seen, "%snone %s", seen->len ? " and " : "",
					       verbs[cause]);
	unit_format(from, UNIT_TICKS, tail.from_ticks, in_ticks ? 0 : view->profile->tick_hz);
	return g_strdup_printf("of the calls from %s%s up, %s", from, in_ticks ? " ticks" : "",
			       seen->str);
}

char *advice_path(const struct profile *profile, uint32_t path)
{
	g_autofree const char **names = NULL;
	uint32_t depth = 0;

	for (uint32_t at = path; at != PROFILE_NONE; at = profile->paths[at].parent)
		depth++;
	names = g_new0(const char *, depth + 1);
	for (uint32_t at = path; at != PROFILE_NONE; at = profile->paths[at].parent)
		names[--depth] = profile->functions[profile->paths[at].function].name;
	return g_strjoinv(" > ", (char **)names);
}
