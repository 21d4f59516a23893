/* SPDX-License-Identifier: MIT */
/* Notices when a program drops, replaces or rewrites code that has probes in it. */
#ifndef TOOLS_PATCH_WATCH_H
#define TOOLS_PATCH_WATCH_H

#include "tools/patch/target.h"

/* Marks the counts of the probes that have been lost, and with @repair puts those back. */
void watch_check(struct target *target, bool repair);

/* The same for @range alone, in which the program has just mapped something. */
void watch_remapped(struct target *target, struct patch_range range);

/* The program is about to write to @range, so the probes there go. Returns whether it holds any. */
bool watch_will_write(struct target *target, struct patch_range range);

/* There will be no further look at @target. */
void watch_end(struct target *target);

#endif
