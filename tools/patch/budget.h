/* SPDX-License-Identifier: MIT */
/* --overhead: taking the probes out of the functions that are called most. */
#ifndef TOOLS_PATCH_BUDGET_H
#define TOOLS_PATCH_BUDGET_H

#include "tools/patch/target.h"

struct budget;

struct budget *budget_new(void);
void budget_free(struct budget *budget);

/*
 * Looks at what probes have cost @target since the last time. If that is over @percent of its own
 * time, switches some off, and adds the choices that have changed to the set @changed. Returns
 * whether to look again soon.
 */
bool budget_step(struct budget *budget, struct target *target, double percent, GHashTable *changed);

#endif
