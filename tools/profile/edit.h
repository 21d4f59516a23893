/* SPDX-License-Identifier: MIT */
/* Changes to whole profiles, for merging them. */
#ifndef TOOLS_PROFILE_EDIT_H
#define TOOLS_PROFILE_EDIT_H

#include "tools/profile/profile.h"

/* Copies what describes the recording as a whole, apart from events and sums. */
void profile_copy_header(struct profile *profile, const struct profile *other);

/* profile_add(), with each thread of @other going to the one that @threads names. */
void profile_add_to_threads(struct profile *profile, const struct profile *other,
			    const uint32_t *threads);

/* The spread of @function, which is added if need be. */
struct profile_spread *profile_spread(struct profile *profile, uint32_t function);

/* Drops all but the PROFILE_SLOW_CALLS slowest calls of each function, and sorts the rest. */
void profile_trim_slow_calls(struct profile *profile);

/* Restates every figure in ticks for a clock of @tick_hz. */
void profile_convert_ticks(struct profile *profile, uint64_t tick_hz);

/*
 * A copy of a merged profile, whose one process has threads of different names, with every entry
 * in an order that does not depend on when it was added.
 */
struct profile *profile_sorted(const struct profile *profile);

#endif
