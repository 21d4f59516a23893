// SPDX-License-Identifier: MIT
/* From readings to figures: differences, scaling, and means over runs. */
#include "tools/stat/stat.h"

#include <math.h>

/* Welford's method, which loses no digits when the runs differ little. */
void stat_mean_add(struct stat_mean *mean, double value)
{
	double distance = value - mean->mean;

	mean->mean += distance / ++mean->count;
	mean->squares += distance * (value - mean->mean);
}

double stat_mean_spread(const struct stat_mean *mean)
{
	if (mean->count < 2 || mean->mean == 0)
		return 0;
	return 100 * sqrt(mean->squares / (mean->count - 1) / mean->count) / mean->mean;
}

struct stat_result stat_result_new(const struct stat_job *job)
{
	return (struct stat_result){
		.figures = g_new0(struct stat_figure, (size_t)job->rows * job->event_count),
	};
}

void stat_result_add(struct stat_result *result, const struct stat_job *job,
		     const struct stat_reading *before, const struct stat_reading *after)
{
	for (unsigned int cell = 0; cell < job->rows * job->event_count; cell++) {
		const struct stat_event *line = &job->events[cell % job->event_count];
		double enabled = after[cell].enabled_ns - before[cell].enabled_ns;
		double running = MIN(after[cell].running_ns - before[cell].running_ns, enabled);
		double value = (double)(after[cell].value - before[cell].value) * line->scale;
		struct stat_figure *figure = &result->figures[cell];

		figure->enabled_ns += enabled;
		figure->running_ns += running;
		/* Tasks that never ran truly did nothing; a CPU with no time had no counter. */
		if (running > 0)
			stat_mean_add(&figure->value, value * enabled / running);
		else if (enabled == 0 && line->way != STAT_UNSUPPORTED &&
			 !stat_counts_cpus(&job->target))
			stat_mean_add(&figure->value, value);
	}
}
