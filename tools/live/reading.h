/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LIVE_READING_H
#define TOOLS_LIVE_READING_H

#include "tools/live/estimate.h"

/**
 * struct reading - one tree on its way into a profile
 * @events:	the profile's index for each event of the plan
 * @paths:	for each node, its path; or that of the caller which takes its place
 */
struct reading {
	struct live *live;
	struct profile *profile;
	uint32_t events[PERCALL_MAX_EVENTS];
	const struct estimate *estimate;
	uint32_t thread;
	uint32_t *paths;
};

/* calls.c: adds the histograms, slowest calls and timeline of trees whose paths are in. */
void live_add_calls(const struct reading *readings, uint32_t count);

#endif
