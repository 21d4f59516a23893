/* SPDX-License-Identifier: MIT */
/* "percall stat": totals of events, for a command, for running tasks or for CPUs. */
#ifndef TOOLS_STAT_STAT_H
#define TOOLS_STAT_STAT_H

#include "lib/counter/plan.h"

#include <glib.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#define STAT_MAX_EVENTS 64

/**
 * struct stat_target - what is counted: @cpus if there are any, else the tasks, else @command
 * @command:	NULL-ended, or NULL; beside another target it only sets the duration
 * @pids:	of pid_t, as is @tids
 * @per_cpu:	a row for each of @cpus rather than one for all
 * @inherit:	count children and new threads too
 */
struct stat_target {
	char **command;
	GArray *pids;
	GArray *tids;
	cpu_set_t cpus;
	bool per_cpu;
	bool inherit;
};

enum stat_way {
	STAT_BY_PERF,
	STAT_BY_PROC, /* the kernel's own accounts of each task, which need no permission */
	STAT_UNSUPPORTED,
};

/**
 * struct stat_event - one line of the output
 * @optional:	a default, which may go uncounted without an error
 * @scale:	from counts to @unit
 */
struct stat_event {
	struct percall_event event;
	enum stat_way way;
	bool optional;
	double scale;
	char unit[16];
};

/* A count, which saw @running_ns out of @enabled_ns. */
struct stat_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/**
 * struct stat_job - everything that stays the same from run to run
 * @rows:	1, or one for each CPU; a table of readings has @event_count for each row
 * @interval_ms: 0 for none, as are @interval_count and @timeout_ms
 */
struct stat_job {
	struct stat_target target;
	struct stat_event events[STAT_MAX_EVENTS];
	unsigned int event_count;
	unsigned int rows;
	unsigned int repeats;
	unsigned int interval_ms;
	unsigned int interval_count;
	unsigned int timeout_ms;
};

static inline bool stat_counts_cpus(const struct stat_target *target)
{
	return CPU_COUNT(&target->cpus);
}

static inline bool stat_counts_command(const struct stat_target *target)
{
	return !stat_counts_cpus(target) && !target->pids->len && !target->tids->len;
}

/* Fills in @job's events from @list (NULL: the defaults), and finds a way to count each. */
bool stat_choose_events(struct stat_job *job, const char *list, bool detailed, GError **error);

/* Opens and closes @event as it would be counted for @target. Returns 0 or -errno. */
int stat_perf_try(const struct stat_target *target, const struct percall_event *event);

/* The perf events of one run. Those of a command, the paused @child, start at its exec. */
struct stat_perf *stat_perf_open(const struct stat_job *job, pid_t child, GError **error);
void stat_perf_read(const struct stat_perf *perf, struct stat_reading *table);
void stat_perf_close(struct stat_perf *perf);

/* Whether the kernel took the events off the command at its exec; then a read gives nothing. */
bool stat_perf_was_shed(const struct stat_perf *perf);

/*
 * The same for STAT_BY_PROC. Poll often: what a task does after its last poll goes unseen. Unless
 * it
 * @must, as before a read, a poll does nothing until the last one's cost has been made up for.
 */
struct stat_proc *stat_proc_open(const struct stat_job *job, pid_t child);
void stat_proc_poll(struct stat_proc *proc, bool must);
void stat_proc_finish(struct stat_proc *proc, const struct rusage *usage);
void stat_proc_read(const struct stat_proc *proc, struct stat_reading *table);
void stat_proc_close(struct stat_proc *proc);

/* A mean and its spread. @count is 0 for what was never measured. */
struct stat_mean {
	unsigned int count;
	double mean;
	double squares;
};

struct stat_figure {
	struct stat_mean value; /* in the event's unit, scaled up to the whole time */
	double enabled_ns;
	double running_ns;
};

/**
 * struct stat_result - the figures of one interval, or of all runs
 * @figures:	laid out like a table of readings
 * @at_s:	the end of the interval; 0 for totals
 */
struct stat_result {
	struct stat_figure *figures;
	struct stat_mean elapsed_s, user_s, system_s;
	double at_s;
};

struct stat_result stat_result_new(const struct stat_job *job);

/* Adds what was counted between two tables of readings as one more run. */
void stat_result_add(struct stat_result *result, const struct stat_job *job,
		     const struct stat_reading *before, const struct stat_reading *after);
void stat_mean_add(struct stat_mean *mean, double value);

/* The standard error of the mean, in percent of it. */
double stat_mean_spread(const struct stat_mean *mean);

/* @separator selects CSV. */
struct stat_output {
	FILE *file;
	const char *separator;
	bool json;
};

void stat_print(const struct stat_output *output, const struct stat_job *job,
		const struct stat_result *result);

/*
 * Counts and prints. *@status becomes the command's exit status, as a shell would give it; also on
 * failure, if the command could not be started.
 */
bool stat_run(const struct stat_job *job, const struct stat_output *output, int *status,
	      GError **error);

#endif
