/* SPDX-License-Identifier: MIT */
/* From what the user typed to a plan that works on this machine. */
#ifndef TOOLS_EVENTS_EVENTS_H
#define TOOLS_EVENTS_EVENTS_H

#include "lib/counter/plan.h"

#include <glib.h>

/**
 * events_plan() - choose the events and their source, and prove that they count
 * @list:	events and groups, separated by commas; NULL for the defaults
 * @source:	"module", "perf" or "clock"; NULL for $PERCALL_SOURCE, or else the best
 * @plan:	filled in; event 0 is always ticks
 * @notes:	gets a g_malloc()ed sentence for each thing that the user should know; may be NULL
 *
 * Takes a few milliseconds. An event that was asked for and cannot be counted is an error.
 */
bool events_plan(const char *list, const char *source, struct percall_plan *plan, GPtrArray *notes,
		 GError **error);

/*
 * Appends the events and groups in @list to @events, an array of struct percall_event, leaving out
 * repeats. An event with no suffix counts in user mode, and in the kernel too if @kernel. Events
 * that were named together, in braces or as a group, get the same number in @turn.
 */
bool events_parse(const char *list, bool kernel, GArray *events, GError **error);

/* Whether @event is for the PMU of whichever core runs the thread. */
bool events_is_hardware(const struct percall_event *event);

/* Why @source gave the -errno @err, as a clause that names the setting at fault. g_free() it. */
char *events_explain(enum percall_source_id source, int err);

/* The command that would put that right, or NULL if there is none. g_free() it. */
char *events_remedy(enum percall_source_id source, int err);

#endif
