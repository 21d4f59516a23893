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

#endif
