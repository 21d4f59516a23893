/* SPDX-License-Identifier: MIT */
/* How busy each function was over the last minute. */
#ifndef TOOLS_TOP_HISTORY_H
#define TOOLS_TOP_HISTORY_H

#include "tools/profile/profile.h"

#define HISTORY_SLOTS 15
#define HISTORY_SLOT_NS 4000000000ULL
#define HISTORY_LEVELS 8

struct history;

/* Oldest first. 0 is idle or before the start, and HISTORY_LEVELS is the function's own peak. */
struct sparkline {
	uint8_t level[HISTORY_SLOTS];
};

struct history *history_new(void);
void history_free(struct history *history);

/* Takes in the next snapshot, whose functions have these @keys. Forgets those that it lacks. */
void history_add(struct history *history, const struct profile *snapshot, const uint64_t *keys);

void history_get(const struct history *history, uint64_t key, struct sparkline *sparkline);

#endif
