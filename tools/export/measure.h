/* SPDX-License-Identifier: MIT */
/* The amounts that a stack can be weighed by. */
#ifndef TOOLS_EXPORT_MEASURE_H
#define TOOLS_EXPORT_MEASURE_H

#include "tools/view/view.h"

enum measure_kind {
	MEASURE_EVENT,
	MEASURE_CPU, /* ticks, in nanoseconds */
	MEASURE_OFF_CPU,
	MEASURE_WALL, /* the two together */
	MEASURE_CALLS,
	MEASURE_SAMPLES,
};

/* All zeros is ticks. */
struct measure {
	enum measure_kind kind;
	uint32_t event;
	double carry; /* the fraction of a nanosecond left over so far */
};

/* An event, or cpu, off-cpu, wall, calls or samples; NULL is ticks. It must be in the profile. */
bool measure_parse(const struct profile *profile, const char *name, struct measure *measure,
		   GError **error);

bool measure_is_known(const struct profile *profile, struct measure measure);
const char *measure_name(const struct profile *profile, struct measure measure);

static inline bool measure_is_time(struct measure measure)
{
	return measure.kind >= MEASURE_CPU && measure.kind <= MEASURE_WALL;
}

/* 1 << event, or 0 if it is no event. */
static inline uint32_t measure_events(struct measure measure)
{
	return measure.kind == MEASURE_EVENT ? 1U << measure.event : 0;
}

/* The self amount of @row. Rounding is carried from row to row, so that the sum is right. */
uint64_t measure_take(const struct profile *profile, struct measure *measure,
		      const struct view_row *row);

#endif
