// SPDX-License-Identifier: MIT
/* The amounts that a stack can be weighed by. */
#include "tools/export/measure.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/view/select.h"

static const char *const kind_names[] = { "ticks", "cpu",     "off-cpu", "wall",
					  "calls", "samples", NULL };

bool measure_is_known(const struct profile *profile, struct measure measure)
{
	switch (measure.kind) {
	case MEASURE_EVENT:
		return profile->events[measure.event].coverage > 0;
	case MEASURE_CPU:
		return profile->tick_hz;
	case MEASURE_OFF_CPU:
	case MEASURE_WALL:
		return profile->tick_hz && !profile->off_cpu_unknown;
	case MEASURE_CALLS:
		return profile->mode != PROFILE_SAMPLE;
	default:
		return profile->mode == PROFILE_SAMPLE;
	}
}

bool measure_parse(const struct profile *profile, const char *name, struct measure *measure,
		   GError **error)
{
	int kind = name ? options_choice("event", name, kind_names, NULL) : MEASURE_EVENT;

	*measure = (struct measure){ .kind = MAX(kind, MEASURE_EVENT) };
	if (kind < 0) {
		measure->event = select_event(profile, name, error);
		return measure->event != PROFILE_NONE;
	}
	return measure_is_known(profile, *measure) ||
	       fail(error, "this profile, taken in mode %s, has no figures for %s",
		    profile_mode_names[profile->mode], kind_names[kind]);
}

const char *measure_name(const struct profile *profile, struct measure measure)
{
	return measure.kind == MEASURE_EVENT ? profile->events[measure.event].name
					     : kind_names[measure.kind];
}

static uint64_t take_cpu(const struct profile *profile, struct measure *measure,
			 const struct view_row *row)
{
	double exact = row->cost[PROFILE_TICKS].self * (1e9 / profile->tick_hz) + measure->carry;
	uint64_t whole = MIN(exact + 0.5, 0x1p62);

	measure->carry = CLAMP(exact - whole, -0.5, 0.5);
	return whole;
}

uint64_t measure_take(const struct profile *profile, struct measure *measure,
		      const struct view_row *row)
{
	switch (measure->kind) {
	case MEASURE_EVENT:
		return row->cost[measure->event].self;
	case MEASURE_CPU:
		return take_cpu(profile, measure, row);
	case MEASURE_OFF_CPU:
		return row->self_off_cpu_ns;
	case MEASURE_WALL:
		return take_cpu(profile, measure, row) + row->self_off_cpu_ns;
	case MEASURE_CALLS:
		return row->calls;
	default:
		return row->samples;
	}
}
