// SPDX-License-Identifier: MIT
/* The way in that every probe shares: a segment for each process, and reading it. */
#include "lib/sample/timer.h"
#include "tools/events/events.h"
#include "tools/inject/inject.h"
#include "tools/inject/seccomp.h"
#include "tools/live/live.h"
#include "tools/profile/profile.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/self.h"

#include <time.h>

/* One for libpercall.so and one for each copy of libpercall.a; more is a process gone wrong. */
#define MAX_SEGMENTS 16

#define LIBRARY "libpercall.so.0"

/* How each warning begins that tells of a process with probes and no segment. */
#define UNMEASURED "some processes were not measured: "

/* A thread that is in the middle of a probe needs a turn on a CPU before it can be stopped. */
#define RELEASE_TRIES 50
#define RELEASE_WAIT_US 10000

/**
 * struct recorder - the way's state
 * @sampled:	in SESSION_SAMPLE, which has no segments, the attached processes that run on
 * @calls_lost:	some process, at some time, made calls that were not counted
 */
struct recorder {
	struct session *session;
	struct live_options options;
	int64_t next_step_us;
	GPtrArray *sampled;
	bool calls_lost;
};

static bool is_sampling(const struct recorder *recorder)
{
	return recorder->session->settings.mode == SESSION_SAMPLE;
}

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

static void read_process(struct recorder *recorder, struct process *process,
			 struct profile *profile)
{
	GPtrArray *lives = lives_of(process);

	for (unsigned int i = 0; lives && i < lives->len; i++) {
		live_read(lives->pdata[i], profile, process_intern(process, profile));
		recorder->calls_lost |= live_lost_calls(lives->pdata[i]);
	}
}

struct live *process_live(struct process *process)
{
	GPtrArray *lives = lives_of(process);

	return lives ? lives->pdata[lives->len - 1] : NULL;
}

static bool load_library(pid_t pid, GError **error)
{
	g_autofree char *path = self_file(LIBRARY, error);

	return path && inject_library(pid, path, error);
}

/* Has @process call a function of the library that takes nothing, if it has that function. */
static bool call_library(const struct process *process, const char *name, uint64_t *result)
{
	uint64_t function = inject_find_symbol(process->pid, LIBRARY, name);

	return function &&
	       inject_call(process->pid, process->image, function, (uint64_t[6]){}, result, NULL);
}

/* A child that was forked while no tool was recording has yet to make its own segment. */
static bool prepare_segment(const struct process *process, GError **error)
{
	uint64_t result;

	if (live_is_own(process->pid))
		return true;
	call_library(process, "percall_record_prepare", &result);
	return live_is_own(process->pid) ||
	       fail(error,
		    "process %d has no memory to record in that percall can open: it may be out of descriptors, or have closed percall's",
		    process->pid);
}

/*
 * Has a process give up its timers and counters now, by the function @name, which returns 0 when it
 * is done. If that cannot be, its threads do so themselves at their next probe or timer signal.
 */
static void release(const struct process *process, const char *name, enum percall_caller caller)
{
	struct seccomp_verdict verdict = seccomp_judge(process->pid, caller);
	uint64_t left;

	if (verdict.fatal || verdict.unknown)
		return;
	for (int tries = 0; tries < RELEASE_TRIES; tries++) {
		if (!call_library(process, name, &left) || !(int)left)
			return;
		g_usleep(RELEASE_WAIT_US);
	}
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

static bool join(struct recorder *recorder, struct process *process, GError **error)
{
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
	    (!present && !load_library(process->pid, error)) || !prepare_segment(process, error))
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

static bool recorder_attach(void *state, struct process *process, GError **error)
{
	struct recorder *recorder = state;

	if (is_sampling(recorder) || join(recorder, process, error))
		return true;
	/* A fork runs the same functions as its parent, unless it has moved on. */
	recorder->calls_lost |= process->forked_from && proc_image(process->pid) == process->image;
	return false;
}

static bool recorder_open(struct session *session, void **state, G_GNUC_UNUSED GError **error)
{
	const struct session_settings *settings = session_settings(session);
	struct recorder *recorder;

	*state = recorder = g_new0(struct recorder, 1);
	recorder->session = session;
	recorder->sampled = g_ptr_array_new();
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

	if (is_sampling(recorder))
		return -EOPNOTSUPP;
	options.plan = &plan;
	if (lives_of(process) && lives_of(process)->len == MAX_SEGMENTS)
		fail(&error, "process %d has over %d copies of libpercall", process->pid,
		     MAX_SEGMENTS);
	else if (plan_for(recorder->session, process, &plan, &error))
		live = live_create(process->pid, &options, &request->answer_fds[0], &error);
	if (!live) {
		session_warn(recorder->session, UNMEASURED "%s", error->message);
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

static bool has_unmeasured_processes(const struct session *session)
{
	for (unsigned int i = 0; i < session->warnings->len; i++)
		if (g_str_has_prefix(session->warnings->pdata[i], UNMEASURED))
			return true;
	return false;
}

/* Nothing tells which functions the lost calls were of: they need not be ones that were seen there.
 */
static void mark_partial(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->nr_functions; i++)
		if (!(profile->functions[i].flags &
		      (FUNCTION_SKIPPED | FUNCTION_SYNTHETIC | FUNCTION_CALLS_UNKNOWN)))
			profile->functions[i].flags |= FUNCTION_PARTIAL;
}

static void recorder_snapshot(void *state, struct profile *profile)
{
	struct recorder *recorder = state;
	const GPtrArray *processes = session_processes(recorder->session);

	for (unsigned int i = 0; i < processes->len; i++)
		read_process(recorder, processes->pdata[i], profile);
	if (!is_sampling(recorder) &&
	    (recorder->calls_lost || has_unmeasured_processes(recorder->session)))
		mark_partial(profile);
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
	bool last = false;

	if (is_sampling(recorder) && process->attached && recorder->session->over)
		g_ptr_array_add(recorder->sampled, process);
	if (!lives)
		return;
	each_live(process, live_step);
	for (unsigned int i = 0; i < lives->len; i++) {
		if (recorder->session->over)
			last |= live_leave(lives->pdata[i]);
		else
			live_ended(lives->pdata[i], cpu_time_ns(process->pid));
	}
	read_process(recorder, process, totals);
	if (last)
		release(process, "percall_record_release", PERCALL_FOR_PROBES);
	g_clear_pointer((GPtrArray **)process_data(process, &recorder_way), g_ptr_array_unref);
}

/* The sampler's timers go only now, when it has taken the last samples that they gave. */
static void recorder_close(void *state)
{
	struct recorder *recorder = state;

	for (unsigned int i = 0; i < recorder->sampled->len; i++) {
		const struct process *process = recorder->sampled->pdata[i];
		g_autofree char *maps = proc_maps(process->pid);

		if (maps && strstr(maps, "/memfd:" PERCALL_RING_NAME))
			release(process, "percall_sample_release", PERCALL_FOR_TIMERS);
	}
	g_ptr_array_unref(recorder->sampled);
	g_free(recorder);
}

const struct way recorder_way = {
	.requests = PERCALL_LINK_SEGMENT,
	.open = recorder_open,
	.request = recorder_request,
	.attach = recorder_attach,
	.step = recorder_step,
	.snapshot = recorder_snapshot,
	.ended = recorder_ended,
	.close = recorder_close,
};
