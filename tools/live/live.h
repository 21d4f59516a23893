/* SPDX-License-Identifier: MIT */
/* One process's segment, from the tool's side: making it, switching it on, and reading it. */
#ifndef TOOLS_LIVE_LIVE_H
#define TOOLS_LIVE_LIVE_H

#include "lib/counter/plan.h"

#include <glib.h>
#include <sys/types.h>

struct filter;
struct live;
struct profile;

/**
 * struct live_options - how to record
 * @plan:	copied
 * @filter:	functions that it does not want are left out, and their time goes to their
 *		callers; or NULL. It must outlive the struct live.
 * @max_paths:	0 for the default
 */
struct live_options {
	const struct percall_plan *plan;
	struct filter *filter;
	bool exact;
	bool trace;
	uint64_t trace_threshold_ns;
	unsigned int max_paths;
};

/* A new segment for process @pid, switched on for good. *@fd is the caller's, to send and close. */
struct live *live_create(pid_t pid, const struct live_options *options, int *fd, GError **error);

/* Whether @pid has a segment: it has loaded libpercall, or is recorded by "percall run". */
bool live_present(pid_t pid);

/* Whether that segment can be opened, and is not what a forked child has left of its parent's. */
bool live_is_own(pid_t pid);

/*
 * Switches on the segment that @pid has. If another tool is recording already, that tool's settings
 * stay in force, and the figures count from when it began.
 */
struct live *live_join(pid_t pid, const struct live_options *options, GError **error);

/* Call every SESSION_STEP_MS or so: renews the lease, and follows threads that run no probes. */
void live_step(struct live *live);

/*
 * The process has ended, after @cpu_ns on a CPU in all (0 if unknown). Charges the calls that were
 * open. If it is still a zombie, or has only exec'd, a last live_step() first is better yet.
 */
void live_ended(struct live *live, uint64_t cpu_ns);

/*
 * Adds everything so far to @profile, as its process number @process. Sets the header's mode,
 * source, events, tick rate and causes, and adds to its overhead and notes.
 */
void live_read(struct live *live, struct profile *profile, uint32_t process);

/* What the process has spent on a CPU since recording began, and how much of that on probes. */
void live_cost(struct live *live, uint64_t *ticks, uint64_t *overhead_ticks);

/* Whether another tool is watching the same process through live_join(). */
bool live_shared(struct live *live);

/* Whether some calls went uncounted. The segment cannot tell which functions' those were. */
bool live_lost_calls(const struct live *live);

/*
 * Stops watching. The last viewer to do so lets the probes go idle, and gets true. live_read()
 * still works.
 */
bool live_leave(struct live *live);
void live_free(struct live *live);

#endif
