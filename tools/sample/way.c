// SPDX-License-Identifier: MIT
/* --mode sample: chooses where the samples come from, and joins them to the session. */
#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/jit/requests.h"
#include "lib/sample/timer.h"
#include "tools/events/events.h"
#include "tools/profile/profile.h"
#include "tools/sample/blocked.h"
#include "tools/sample/pauses.h"
#include "tools/sample/perf.h"
#include "tools/sample/plan.h"
#include "tools/sample/timers.h"
#include "tools/session/way.h"
#include "tools/util/message.h"

#define DEFAULT_HZ 1000

/* Runtimes' tables and deep stacks are read from the process, so samples must not wait long. */
#define DRAIN_NS 20000000
#define DEEP_DRAIN_NS 2000000

/**
 * struct sampling - the state of the way
 * @perf:	NULL when sampling on timer signals, and after the end
 * @pauses:	the struct pause_source of each Go process, if perf is denied; polled at @pause_ns
 * @arrivals:	processes whose command lines the sampler has yet to be told
 * @alarm:	a timerfd for the next drain, at @due_ns
 */
struct sampling {
	struct session *session;
	const struct session_settings *settings;
	struct percall_plan plan;
	struct sampler *sampler;
	unsigned int frequency_hz;
	uint64_t period_ns;
	bool on_timers;
	struct perf_source *perf;
	struct blocked_source *blocked;
	GHashTable *pauses;
	GPtrArray *arrivals;
	int alarm;
	uint64_t due_ns, pause_ns;
};

extern const struct way sample_way;

static struct timer_source **timers_of(struct process *process)
{
	return (struct timer_source **)process_data(process, &sample_way);
}

static void obey_kernel_limit(struct sampling *sampling)
{
	unsigned int highest_hz = perf_highest_hz();

	if (sampling->frequency_hz <= highest_hz)
		return;
	sampling->frequency_hz = highest_hz;
	session_note(sampling->session,
		     "Samples were taken at %u Hz, the limit in kernel.perf_event_max_sample_rate.",
		     highest_hz);
}

static bool choose_source(struct sampling *sampling, GError **error)
{
	bool forced = sampling->plan.forced && sampling->plan.source == PERCALL_SOURCE_CLOCK;
	int refusal = forced ? 0 : perf_refusal();
	g_autofree char *why = refusal ? events_explain(PERCALL_SOURCE_PERF, -refusal) : NULL;

	sampling->on_timers = forced || refusal;
	if (!sampling->on_timers) {
		obey_kernel_limit(sampling);
		return true;
	}
	if (sampling->settings->all_cpus || sampling->plan.count > 1)
		return fail(error, "%s needs perf, but %s",
			    sampling->settings->all_cpus ? "-a" : "sampling on an event",
			    why ?: "the source \"clock\" was chosen");
	if (refusal)
		session_note(sampling->session, "Samples were taken on timer signals, because %s.",
			     why);
	if (sampling->frequency_hz > timer_highest_hz() && sampling->settings->frequency_hz)
		session_note(sampling->session,
			     "Timer signals come at the kernel's tick, %u times a second at most.",
			     timer_highest_hz());
	return true;
}

static unsigned int rate_hz(const struct sampling *sampling)
{
	return sampling->on_timers ? MIN(sampling->frequency_hz, timer_highest_hz())
				   : sampling->frequency_hz;
}

static void set_alarm(struct sampling *sampling)
{
	uint64_t now_ns = sample_clock_ns();
	bool deep = now_ns - sampling->sampler->completed_ns < DRAIN_NS;
	uint64_t due_ns = now_ns + (deep ? DEEP_DRAIN_NS : DRAIN_NS);

	if (g_hash_table_size(sampling->pauses))
		due_ns = MIN(due_ns, sampling->pause_ns);
	sampling->due_ns = due_ns;
	timerfd_settime(
		sampling->alarm, TFD_TIMER_ABSTIME,
		&(struct itimerspec){ .it_value = { due_ns / 1000000000, due_ns % 1000000000 } },
		NULL);
}

static void name_arrivals(struct sampling *sampling)
{
	for (size_t i = 0; i < sampling->arrivals->len; i++) {
		const struct process *process = sampling->arrivals->pdata[i];
		struct task *task = tasks_find(&sampling->sampler->tasks, process->pid);

		if (task)
			task_set_command(task, process->command);
	}
	g_ptr_array_set_size(sampling->arrivals, 0);
}

static void poll_pauses(struct sampling *sampling)
{
	uint64_t period_ns = 1000000000 / rate_hz(sampling), now_ns = sample_clock_ns();
	struct pause_source *source;
	GHashTableIter each;

	if (now_ns < sampling->pause_ns)
		return;
	g_hash_table_iter_init(&each, sampling->pauses);
	while (g_hash_table_iter_next(&each, NULL, (void **)&source))
		pause_source_poll(source, period_ns);
	sampling->pause_ns = now_ns + period_ns * g_random_double_range(0.75, 1.25);
}

/* Returns why @process cannot be sampled without perf, or NULL. */
static const char *choose_fallback(struct sampling *sampling, struct process *process)
{
	if (!process->program.go || process->program.foreign)
		return program_obstacle(&process->program);
	g_hash_table_insert(sampling->pauses, process,
			    pause_source_new(sampling->sampler, process->pid, process->attached));
	set_alarm(sampling);
	return NULL;
}

static void drain(struct sampling *sampling)
{
	const GPtrArray *processes = session_processes(sampling->session);

	sampler_begin_batch(sampling->sampler);
	if (sampling->perf)
		perf_source_drain(sampling->perf);
	name_arrivals(sampling);
	for (size_t i = 0; sampling->on_timers && i < processes->len; i++) {
		if (*timers_of(processes->pdata[i]))
			timer_source_drain(*timers_of(processes->pdata[i]));
	}
	poll_pauses(sampling);
	if (sampling->blocked)
		blocked_source_drain(sampling->blocked);
	set_alarm(sampling);
}

static bool sampling_open(struct session *session, void **state, GError **error)
{
	const struct session_settings *settings = session_settings(session);
	g_autofree struct sampling *sampling = NULL;
	GStrv names;

	if (settings->mode != SESSION_SAMPLE)
		return true;
	sampling = g_new0(struct sampling, 1);
	sampling->session = session;
	sampling->settings = settings;
	sampling->plan = *session_plan(session);
	sampling->frequency_hz = settings->frequency_hz ?: DEFAULT_HZ;
	if (!sample_plan(settings->events, &sampling->plan, error) ||
	    !choose_source(sampling, error))
		return false;
	/* A little off the round figure, so as not to keep step with the program's own timers. */
	sampling->period_ns = 1003000000 / sampling->frequency_hz;
	sampling->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (sampling->alarm < 0)
		return fail(error, "cannot make a timer: %s", g_strerror(errno));

	names = g_new0(char *, sampling->plan.count + 1);
	for (uint32_t i = 0; i < sampling->plan.count; i++)
		names[i] = g_strdup(sampling->plan.events[i].name);
	sampling->sampler = sampler_new(names, session_filter(session), settings->max_paths);
	sampling->pauses =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pause_source_free);
	sampling->arrivals = g_ptr_array_new();
	session_watch(session, sampling->alarm);
	set_alarm(sampling);
	*state = g_steal_pointer(&sampling);
	return true;
}

static bool start_perf(struct sampling *sampling, enum perf_target target, pid_t pid,
		       GError **error)
{
	if (sampling->settings->all_cpus)
		target = PERF_MACHINE;
	sampling->perf = perf_source_new(sampling->sampler, &sampling->plan, sampling->frequency_hz,
					 sampling->period_ns);
	return perf_source_start(sampling->perf, target, pid, error);
}

static bool start_blocked(struct sampling *sampling, GError **error)
{
	if (sampling->settings->blocked)
		sampling->blocked = blocked_source_new(sampling->sampler, error);
	return !sampling->settings->blocked || sampling->blocked;
}

static bool sampling_spawned(void *state, pid_t pid, GError **error)
{
	struct sampling *sampling = state;

	return (sampling->on_timers || start_perf(sampling, PERF_NEXT_PROGRAM, pid, error)) &&
	       start_blocked(sampling, error);
}

static bool sampling_attach(void *state, struct process *process, GError **error)
{
	struct sampling *sampling = state;
	const char *obstacle;

	if (!sampling->on_timers)
		return start_perf(sampling, PERF_RUNNING, process ? process->pid : 0, error) &&
		       start_blocked(sampling, error);
	obstacle = choose_fallback(sampling, process);
	if (obstacle)
		return fail(
			error,
			"process %d %s, so only perf can sample it; see kernel.perf_event_paranoid",
			process->pid, obstacle);
	tasks_get(&sampling->sampler->tasks, process->pid);
	if (!process->program.go)
		*timers_of(process) = timer_source_attach(sampling->sampler, process->pid,
							  sampling->period_ns, error);
	return (process->program.go || *timers_of(process)) && start_blocked(sampling, error);
}

static void sampling_appeared(void *state, struct process *process)
{
	struct sampling *sampling = state;
	struct tasks *tasks = &sampling->sampler->tasks;
	const char *obstacle;

	g_ptr_array_add(sampling->arrivals, process);
	if (!sampling->on_timers)
		return;
	obstacle = choose_fallback(sampling, process);
	if (obstacle)
		session_warn(sampling->session,
			     "%s %s, so only perf can sample it; see kernel.perf_event_paranoid",
			     process->command, obstacle);
	if (process->forked_from && tasks_find(tasks, process->parent_pid))
		tasks_forked(tasks, process->pid, process->pid, process->parent_pid,
			     process->parent_pid);
	else
		tasks_execed(tasks, process->pid, "");
	tasks_refresh(tasks, process->pid);
}

static int take_descriptor(struct sampling *sampling, struct process *process,
			   struct request *request)
{
	struct jit *jit;

	if (request->nr_fds != 1)
		return -EINVAL;
	if (request->kind == PERCALL_LINK_SAMPLE_RING) {
		g_clear_pointer(timers_of(process), timer_source_close);
		*timers_of(process) = timer_source_new(sampling->sampler, process->pid,
						       request->fds[0], sampling->period_ns);
		return *timers_of(process) ? 0 : -EINVAL;
	}
	/* The sampler may not have heard of the exec yet. */
	drain(sampling);
	jit = tasks_get(&sampling->sampler->tasks, process->pid)->space.jit;
	if (request->kind == PERCALL_LINK_CODE_LOG)
		jit_adopt_log(jit, request->fds[0]);
	else
		jit_adopt_map(jit, request->fds[0]);
	request->fds[0] = -1;
	return 0;
}

static int sampling_request(void *state, struct process *process, struct request *request)
{
	struct sampling *sampling = state;
	uint64_t period_ns = sampling->on_timers ? sampling->period_ns : 0;

	switch (request->kind) {
	case PERCALL_LINK_SAMPLE_PLAN:
		g_byte_array_append(request->answer, (const uint8_t *)&period_ns,
				    sizeof(period_ns));
		return 0;
	case PERCALL_LINK_SAMPLE_FLUSH:
		tasks_refresh(&sampling->sampler->tasks, process->pid);
		drain(sampling);
		return 0;
	case PERCALL_LINK_SAMPLE_RING:
	case PERCALL_LINK_CODE_LOG:
	case PERCALL_LINK_CODE_MAP:
		return take_descriptor(sampling, process, request);
	default:
		return -EOPNOTSUPP;
	}
}

/* Starting programs wait for each step. Only a runtime's tables are worth making them wait for. */
static void sampling_step(void *state)
{
	struct sampling *sampling = state;

	if (sampling->on_timers || sampling->sampler->saw_runtime ||
	    sample_clock_ns() >= sampling->due_ns)
		drain(sampling);
}

static void sampling_snapshot(void *state, struct profile *profile)
{
	struct sampling *sampling = state;

	profile->source = profile_string(profile, sampling->on_timers ? "clock" : "perf");
	profile->sample_hz = rate_hz(sampling);
	profile->off_cpu_unknown = !sampling->settings->blocked;
	sampler_export(sampling->sampler, profile);
}

static void sampling_ended(void *state, struct process *process, struct profile *totals)
{
	struct sampling *sampling = state;

	(void)totals;
	g_hash_table_remove(sampling->pauses, process);
	g_clear_pointer(timers_of(process), timer_source_close);
}

static void sampling_detach(void *state)
{
	struct sampling *sampling = state;
	const GPtrArray *processes = session_processes(sampling->session);

	session_unwatch(sampling->session, sampling->alarm);
	drain(sampling);
	g_clear_pointer(&sampling->perf, perf_source_close);
	g_clear_pointer(&sampling->blocked, blocked_source_close);
	for (size_t i = 0; i < processes->len; i++)
		sampling_ended(state, processes->pdata[i], NULL);
	tasks_sweep(&sampling->sampler->tasks, true);
}

static void sampling_close(void *state)
{
	struct sampling *sampling = state;

	close(sampling->alarm);
	g_hash_table_unref(sampling->pauses);
	g_ptr_array_unref(sampling->arrivals);
	sampler_free(sampling->sampler);
	g_free(sampling);
}

const struct way sample_way = {
	.requests = PERCALL_LINK_SAMPLE,
	.open = sampling_open,
	.spawned = sampling_spawned,
	.appeared = sampling_appeared,
	.request = sampling_request,
	.attach = sampling_attach,
	.step = sampling_step,
	.snapshot = sampling_snapshot,
	.ended = sampling_ended,
	.detach = sampling_detach,
	.close = sampling_close,
};
