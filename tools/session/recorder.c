// SPDX-License-Identifier: MIT
/* The way in that every probe shares: a segment for each process, and reading it. */
#include "tools/events/events.h"
#include "tools/inject/inject.h"
#include "tools/inject/seccomp.h"
#include "tools/live/live.h"
#include "tools/profile/profile.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"
#include "tools/util/self.h"

#include <time.h>

/* One for libpercall.so and one for each copy of libpercall.a; more is a process gone wrong. */
#define MAX_SEGMENTS 16

struct recorder {
	struct session *session;
	struct live_options options;
	int64_t next_step_us;
};

/* An array of struct live, or NULL. */
static GPtrArray *lives_of(struct process *process)
{
	return *process_data(process, &recorder_way);
}

static void keep(struct process *process, struct live *live)
{
	void **lives = process_data(process, &recorder_way);

	if (!*lives)
		*lives = g_ptr_array_new_with_free_func((GDestroyNotify)live_free);
	g_ptr_array_add(*lives, live);
}

static void each_live(struct process *process, void (*visit)(struct live *live))
{
	GPtrArray *lives = lives_of(process);

	for (unsigned int i = 0; lives && i < lives->len; i++)
		visit(lives->pdata[i]);
}

static void read_process(struct process *process, struct profile *profile)
{
	GPtrArray *lives = lives_of(process);

	for (unsigned int i = 0; lives && i < lives->len; i++)
		live_read(lives->pdata[i], profile, process_intern(process, profile));
}

struct live *process_live(struct process *process)
{
	GPtrArray *lives = lives_of(process);

	return lives ? lives->pdata[lives->len - 1] : NULL;
}

static bool load_library(pid_t pid, GError **error)
{
	g_autofree char *path = self_file("libpercall.so.0", error);

	return path && inject_library(pid, path, error);
}

/*
 * The plan that @process can survive. Forcing the clock source keeps the recorder from trying
 * perf_event_open() at all. A launched process with unknown filters has at least survived the link.
 */
static bool plan_for(struct session *session, const struct process *process,
		     struct percall_plan *plan, GError **error)
{
	struct seccomp_verdict verdict = seccomp_judge(process->pid, PERCALL_FOR_PROBES);

	*plan = session->plan;
	if (verdict.fatal)
		return fail(
			error,
			"process %d has a seccomp filter that would kill it for %s(), which probes "
			"need; --mode sample works",
			process->pid, verdict.fatal);
	if (verdict.unknown && process->attached)
		return fail(
			error,
			"process %d has a seccomp filter that probes might trip, and percall cannot "
			"read it; use sudo outside any container, or --mode sample",
			process->pid);
	if (!verdict.perf_is_fatal)
		return true;
	if (!events_plan(session->settings.events, "clock", plan, NULL, error)) {
		g_prefix_error(error, "process %d has a seccomp filter against perf, and ",
			       process->pid);
		return false;
	}
	session_note(session, "The source is clock where a seccomp filter might kill a process for "
			      "perf_event_open().");
	return true;
}

static bool recorder_attach(void *state, struct process *process, GError **error)
{
	struct recorder *recorder = state;
	const char *obstacle = program_obstacle(&process->program);
	struct live_options options = recorder->options;
	bool present = live_present(process->pid);
	uint64_t ticks, overhead_ticks;
	struct percall_plan plan;
	struct live *live;

	if (obstacle && !present)
		return fail(error, "process %d %s, so it cannot take probes; %s", process->pid,
			    obstacle, program_cure(&process->program));
	if (!plan_for(recorder->session, process, &plan, error) ||
	    (!present && !load_library(process->pid, error)))
		return false;

	options.plan = &plan;
	live = live_join(process->pid, &options, error);
	if (!live)
		return false;
	live_cost(live, &ticks, &overhead_ticks);
	recorder->session->joined_late |= present && ticks;
	keep(process, live);
	return true;
}

static bool recorder_open(struct session *session, void **state, G_GNUC_UNUSED GError **error)
{
	const struct session_settings *settings = session_settings(session);
	struct recorder *recorder;

	if (settings->mode == SESSION_SAMPLE)
		return true;
	*state = recorder = g_new0(struct recorder, 1);
	recorder->session = session;
	recorder->options = (struct live_options){
		.filter = session_filter(session),
		.exact = settings->mode == SESSION_EXACT,
		.trace = settings->trace,
		.trace_threshold_ns = settings->trace_threshold_ns,
		.max_paths = settings->max_paths,
	};
	return true;
}

static int recorder_request(void *state, struct process *process, struct request *request)
{
	struct recorder *recorder = state;
	struct live_options options = recorder->options;
	g_autoptr(GError) error = NULL;
	struct live *live = NULL;
	struct percall_plan plan;

	if (lives_of(process) && lives_of(process)->len == MAX_SEGMENTS)
		return -EMLINK;
	options.plan = &plan;
	if (plan_for(recorder->session, process, &plan, &error))
		live = live_create(process->pid, &options, &request->answer_fds[0], &error);
	if (!live) {
		session_warn(recorder->session, "some processes were not measured: %s",
			     error->message);
		return -ENOMEM;
	}
	request->nr_answer_fds = 1;
	keep(process, live);
	return 0;
}

static void recorder_step(void *state)
{
	struct recorder *recorder = state;
	const GPtrArray *processes = session_processes(recorder->session);
	int64_t start_us = g_get_monotonic_time(), end_us;

	if (start_us < recorder->next_step_us)
		return;
	for (unsigned int i = 0; i < processes->len; i++)
		each_live(processes->pdata[i], live_step);

	/* With thousands of processes, step less often; but well within a lease. */
	end_us = g_get_monotonic_time();
	recorder->next_step_us =
		end_us + CLAMP(20 * (end_us - start_us), SESSION_STEP_MS * 500, 2 * G_USEC_PER_SEC);
}

static void recorder_snapshot(void *state, struct profile *profile)
{
	struct recorder *recorder = state;
	const GPtrArray *processes = session_processes(recorder->session);

	for (unsigned int i = 0; i < processes->len; i++)
		read_process(processes->pdata[i], profile);
}

static uint64_t cpu_time_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void recorder_ended(void *state, struct process *process, struct profile *totals)
{
	struct recorder *recorder = state;
	GPtrArray *lives = lives_of(process);

	if (!lives)
		return;
	each_live(process, live_step);
	if (recorder->session->over)
		each_live(process, live_leave);
	else
		for (unsigned int i = 0; i < lives->len; i++)
			live_ended(lives->pdata[i], cpu_time_ns(process->pid));
	read_process(process, totals);
	g_clear_pointer((GPtrArray **)process_data(process, &recorder_way), g_ptr_array_unref);
}

const struct way recorder_way = {
	.requests = PERCALL_LINK_SEGMENT,
	.open = recorder_open,
	.request = recorder_request,
	.attach = recorder_attach,
	.step = recorder_step,
	.snapshot = recorder_snapshot,
	.ended = recorder_ended,
	.close = g_free,
};
