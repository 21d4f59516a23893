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

/* Whether a counter that saw no time pass means that the tasks slept, and so truly did nothing. */
static bool was_idle(const struct stat_job *job, const struct stat_event *line,
		     const struct stat_reading *total)
{
	if (line->way != STAT_BY_PERF)
		return line->way == STAT_BY_PROC;
	/* A command does run, so it has shed its counters. */
	if (stat_counts_command(&job->target))
		return total->enabled_ns;
	return !stat_counts_cpus(&job->target);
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
		if (running > 0)
			stat_mean_add(&figure->value, value * enabled / running);
		else if (enabled == 0 && was_idle(job, line, &after[cell]))
			stat_mean_add(&figure->value, value);
	}
}
