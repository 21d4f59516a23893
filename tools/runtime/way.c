// SPDX-License-Identifier: MIT
/* The way into HotSpot and Mono: gives each its agent, and tells the agent what to do. */
#include "tools/session/way.h"

#include "lib/agent/agent.h"
#include "lib/jvm/versions.h"
#include "tools/live/live.h"
#include "tools/profile/profile.h"
#include "tools/runtime/budget.h"
#include "tools/runtime/detect.h"
#include "tools/runtime/walker.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/self.h"

#include <errno.h>
#include <sys/resource.h>

#define ATTACH_WAIT_US (30 * G_USEC_PER_SEC)
#define ATTACH_POLL_US 10000

/* A JVM's threads are looked at this often, or so that it takes a fiftieth of the tool's time. */
#define NAMES_PERIOD_US 50000
#define NAMES_REST 50

extern const struct way runtime_way;

struct runtime {
	enum runtime_kind kind;
	struct agent *agent; /* or NULL */
	struct method_budget budget;
	struct runtime_walker *walker; /* to read a JVM's threads */
	int64_t names_due_us;
};

struct runtimes {
	struct session *session;
	GHashTable *thread_names;
};

static struct session *session_of(void *state)
{
	return ((struct runtimes *)state)->session;
}

static struct runtime *runtime_of(struct process *process)
{
	return *process_data(process, &runtime_way);
}

static struct runtime *add_runtime(struct process *process, enum runtime_kind kind)
{
	struct runtime **runtime = (struct runtime **)process_data(process, &runtime_way);

	if (!*runtime)
		*runtime = g_new0(struct runtime, 1);
	(*runtime)->kind = kind;
	return *runtime;
}

static bool is_sampling(const struct session *session)
{
	return session_settings(session)->mode == SESSION_SAMPLE;
}

static void note_trouble(struct session *session, enum runtime_kind kind, const char *cause)
{
	const char *methods = kind == RUNTIME_JVM ? "Java methods" : "Mono's methods";

	if (is_sampling(session))
		session_warn(session, "%s are not shown in samples: %s.", methods, cause);
	else
		session_warn(session, "%s are not counted: %s. Try --mode sample.", methods, cause);
}

static int on_found(struct session *session, struct process *process, enum runtime_kind kind,
		    GByteArray *answer)
{
	bool is_jvm = kind == RUNTIME_JVM;
	g_autofree char *path = NULL;

	add_runtime(process, kind);
	if (is_sampling(session) && is_jvm)
		return AGENT_SAMPLES;
	path = self_file(is_jvm ? AGENT_JVM_FILE : AGENT_MONO_FILE, NULL);
	if (!path) {
		note_trouble(session, kind,
			     is_jvm ? "percall was built without a JDK or libasm-java"
				    : "percall was built without Mono's headers");
		return AGENT_NO_JOB;
	}
	if (!is_jvm && !is_sampling(session) && session_settings(session)->overhead_percent)
		session_note(session,
			     "--overhead does not apply to Mono, whose probes stay once they "
			     "are compiled; narrow them with --only or --skip.");
	g_byte_array_append(answer, (const guint8 *)path, strlen(path));
	return is_sampling(session) ? AGENT_SAMPLES : AGENT_PROBES;
}

static bool is_unlimited(pid_t pid, int resource)
{
	struct rlimit limit;

	return !prlimit(pid, resource, NULL, &limit) && limit.rlim_cur == RLIM_INFINITY;
}

/* Where even unused addresses are rationed, larger stacks could make a later allocation fail. */
static bool may_have_more_stack(struct session *session, pid_t pid)
{
	g_autofree char *overcommit = NULL;
	const char *obstacle = NULL;

	if (is_sampling(session))
		return false;
	if (!is_unlimited(pid, RLIMIT_AS))
		obstacle = "'ulimit -v'";
	else if (!is_unlimited(pid, RLIMIT_DATA))
		obstacle = "'ulimit -d'";
	else if (g_file_get_contents("/proc/sys/vm/overcommit_memory", &overcommit, NULL, NULL) &&
		 *overcommit == '2')
		obstacle = "vm.overcommit_memory=2";
	if (obstacle)
		session_note(
			session,
			"Probes make frames larger, and under %s stacks are not enlarged to "
			"match, so a deep recursion overflows sooner; --mode sample avoids that.",
			obstacle);
	return !obstacle;
}

static int runtime_request(void *state, struct process *process, struct request *request)
{
	struct session *session = session_of(state);
	struct runtime *runtime = runtime_of(process);
	g_autoptr(GError) error = NULL;
	g_autofree char *cause = NULL;

	switch (request->kind) {
	case AGENT_FOUND_JVM:
		return on_found(session, process, RUNTIME_JVM, request->answer);
	case AGENT_FOUND_MONO:
		return on_found(session, process, RUNTIME_MONO, request->answer);
	case AGENT_MORE_STACK:
		return may_have_more_stack(session, process->pid);
	case AGENT_FAILED:
		if (!runtime)
			return -EINVAL;
		cause = g_strdup_printf("the agent cannot be loaded (%.*s)", (int)request->size,
					request->size ? (const char *)request->data : "");
		note_trouble(session, runtime->kind, cause);
		return 0;
	case AGENT_BOARD:
		if (!runtime || runtime->agent || request->nr_fds != 1)
			return -EINVAL;
		runtime->agent = agent_open(request->fds[0], session_filter(session), &error);
		if (error)
			note_trouble(session, runtime->kind, error->message);
		return error ? -EINVAL : 0;
	default:
		return -ENOSYS;
	}
}

static bool attach_jvm(struct session *session, struct process *process, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + ATTACH_WAIT_US;
	struct agent *agent = agent_attach(process->pid, session_filter(session), error);
	g_autofree char *trouble = NULL;

	if (!agent)
		return false;
	add_runtime(process, RUNTIME_JVM)->agent = agent;
	while (agent_is_busy(agent) && proc_is_alive(process->pid) &&
	       g_get_monotonic_time() < deadline_us) {
		live_step(process_live(process));
		g_usleep(ATTACH_POLL_US);
	}
	trouble = agent_trouble(agent);
	if (trouble)
		return fail(error, "process %d cannot take probes: %s; use --mode sample",
			    process->pid, trouble);
	session_note(session,
		     "Java methods that were already running get probes at their next call.");
	return true;
}

static bool runtime_attach(void *state, struct process *process, GError **error)
{
	struct session *session = session_of(state);
	enum runtime_kind kind = process ? runtime_detect(process->pid) : RUNTIME_NONE;

	/* A fork has its parent's memory, but none of the runtime's threads. */
	if (kind == RUNTIME_NONE || process->forked_from)
		return true;
	if (kind == RUNTIME_JVM && is_sampling(session))
		add_runtime(process, kind);
	if (kind == RUNTIME_JVM)
		return is_sampling(session) || attach_jvm(session, process, error);
	if (!is_sampling(session))
		return fail(error,
			    "process %d runs Mono, which takes probes only as it starts; "
			    "use 'percall run', or --mode sample for its native code",
			    process->pid);
	note_trouble(session, kind, "Mono names them only if it is started by 'percall run'");
	return true;
}

static void check_agent(struct session *session, const struct runtime *runtime)
{
	g_autofree char *trouble = agent_trouble(runtime->agent);

	if (trouble)
		note_trouble(session, runtime->kind, trouble);
}

static struct runtime_walker *walker_for(pid_t pid)
{
	struct runtime_walker *walker = runtime_walker_new(pid);
	g_autofree char *maps = proc_maps(pid);
	struct region region;

	for (char *rest = maps; proc_next_region(&rest, &region);) {
		if (region.executable)
			runtime_walker_mapped(walker, region.path, region.start, region.end,
					      region.offset);
	}
	return walker;
}

/* Mono's agent notes the names of threads. A JVM may have no agent, so they are read from outside.
 */
static void read_thread_names(struct runtimes *runtimes, struct process *process)
{
	struct thread_namer namer = { .table = runtimes->thread_names, .pid = process->pid };
	struct runtime *runtime = runtime_of(process);
	int64_t start_us = g_get_monotonic_time();

	if (runtime->agent)
		agent_threads(runtime->agent, thread_names_add, &namer);
	if (runtime->kind == RUNTIME_JVM && start_us >= runtime->names_due_us) {
		int64_t took_us;

		if (!runtime->walker)
			runtime->walker = walker_for(process->pid);
		runtime_walker_threads(runtime->walker, thread_names_add, &namer);
		took_us = runtime->names_due_us ? g_get_monotonic_time() - start_us : 0;
		runtime->names_due_us = start_us + MAX(NAMES_PERIOD_US, NAMES_REST * took_us);
	}
	thread_namer_clear(&namer);
}

static void runtime_step(void *state)
{
	struct session *session = session_of(state);
	const GPtrArray *processes = session_processes(session);
	double percent = session_settings(session)->overhead_percent;

	for (guint i = 0; i < processes->len; i++) {
		struct process *process = processes->pdata[i];
		struct runtime *runtime = runtime_of(process);
		struct live *live = process_live(process);
		g_autoptr(GError) error = NULL;

		if (runtime)
			read_thread_names(state, process);
		if (!runtime || !runtime->agent)
			continue;
		check_agent(session, runtime);
		if (process->attached && !agent_recall(runtime->agent, process->pid, &error))
			note_trouble(session, runtime->kind, error->message);
		if (percent && live && runtime->kind == RUNTIME_JVM)
			method_budget_step(&runtime->budget, percent, live, runtime->agent);
	}
}

static void runtime_snapshot(void *state, struct profile *profile)
{
	const struct runtimes *runtimes = state;
	const GPtrArray *processes = session_processes(runtimes->session);

	thread_names_apply(runtimes->thread_names, profile);
	for (guint i = 0; i < processes->len; i++) {
		const struct runtime *runtime = runtime_of(processes->pdata[i]);

		if (runtime && runtime->agent)
			agent_describe(runtime->agent, profile);
	}
}

static int runtime_set_probe(void *state, const struct profile *snapshot, uint32_t index, bool on,
			     GError **error)
{
	const struct profile_function *function = &snapshot->functions[index];
	const GPtrArray *processes = session_processes(session_of(state));
	int result = 0;

	if (strcmp(snapshot->modules[function->module].name, JVM_MODULE) != 0)
		return 0;
	for (guint i = 0; i < processes->len; i++) {
		const struct runtime *runtime = runtime_of(processes->pdata[i]);

		if (!runtime || !runtime->agent || runtime->kind != RUNTIME_JVM)
			continue;
		if (!agent_set_probe(runtime->agent, function->name, function->signature, on,
				     "its probes were taken out on request")) {
			fail(error, "too many Java methods have been switched on and off");
			return -1;
		}
		agent_wake(runtime->agent);
		result = 1;
	}
	return result;
}

/* A JVM's agent takes its probes out by itself, once it sees that recording has stopped. */
static void runtime_ended(void *state, struct process *process, struct profile *totals)
{
	struct runtime *runtime = runtime_of(process);

	if (!runtime)
		return;
	if (runtime->agent) {
		read_thread_names(state, process);
		check_agent(session_of(state), runtime);
		agent_describe(runtime->agent, totals);
	}
	agent_free(runtime->agent);
	runtime_walker_free(runtime->walker);
	method_budget_clear(&runtime->budget);
	g_clear_pointer(process_data(process, &runtime_way), g_free);
}

static bool runtime_open(struct session *session, void **state, GError **error G_GNUC_UNUSED)
{
	struct runtimes *runtimes = g_new(struct runtimes, 1);

	*runtimes = (struct runtimes){ .session = session, .thread_names = thread_names_new() };
	*state = runtimes;
	return true;
}

static void runtime_close(void *state)
{
	struct runtimes *runtimes = state;

	g_hash_table_unref(runtimes->thread_names);
	g_free(runtimes);
}

const struct way runtime_way = {
	.requests = PERCALL_LINK_RUNTIME,
	.open = runtime_open,
	.request = runtime_request,
	.attach = runtime_attach,
	.step = runtime_step,
	.snapshot = runtime_snapshot,
	.set_probe = runtime_set_probe,
	.ended = runtime_ended,
	.close = runtime_close,
};
