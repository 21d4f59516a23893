/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SAMPLE_PLAN_H
#define TOOLS_SAMPLE_PLAN_H

#include <glib.h>

#include "lib/counter/plan.h"

/* Adds the events in @list, which may be NULL, to a @plan that holds only ticks. */
bool sample_plan(const char *list, struct percall_plan *plan, GError **error);

#endif
