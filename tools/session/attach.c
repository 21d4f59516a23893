// SPDX-License-Identifier: MIT
/*
 * Measures a process that is already running. It has no link to the tool, so its execs and new
 * children are found by looking, within a step or two.
 */
#include "tools/inject/inject.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_OVERHEAD_PERCENT 10
#define MAX_TRIES 10
#define EXEC_WAIT_US G_USEC_PER_SEC

/* The latest pid that the kernel gave out. */
static pid_t newest_pid(void)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/loadavg", &text, NULL, NULL) || !strrchr(text, ' '))
		return 0;
	return strtol(strrchr(text, ' '), NULL, 10);
}

static bool attach_ways(struct session *session, struct process *process, GError **error)
{
	for_each_way(session, i, attach)
		if (!ways[i]->attach(session->states[i], process, error))
			return false;
	return true;
}

static struct process *find(struct session *session, pid_t pid)
{
	return g_hash_table_lookup(session->by_pid, GINT_TO_POINTER(pid));
}

static struct process *take(struct session *session, pid_t pid)
{
	struct process *process = process_new(session, pid);
	struct process *parent = find(session, process->parent_pid);

	process->attached = true;
	process->image = proc_image(pid);
	program_examine_process(pid, &process->program);
	if (parent && parent->image == process->image)
		process->forked_from = parent;
	return process;
}

static void follow(struct session *session, pid_t pid)
{
	struct process *process = take(session, pid);
	g_autoptr(GError) error = NULL;

	/* The sampler follows by itself. A failure is no news if the process has moved on. */
	if (session->settings.mode != SESSION_SAMPLE && !attach_ways(session, process, &error) &&
	    proc_image(pid) == process->image && proc_is_alive(pid))
		session_warn(session, "%s", error->message);
}

static void follow_if_child(struct session *session, pid_t pid, bool last)
{
	struct process *parent = find(session, proc_status_number(pid, "PPid"));

	if (!parent || find(session, pid) || proc_status_number(pid, "Tgid") != pid ||
	    !proc_is_alive(pid))
		return;
	/* At the end, only a fork matters: it has a copy of the probes to take out. */
	if (!last || proc_image(pid) == parent->image)
		follow(session, pid);
}

/* Takes the children that were born before the last step, and are still there. */
static void follow_children(struct session *session, bool last)
{
	pid_t newest = newest_pid();
	pid_t from = session->pids_seen, to = last ? newest : session->pids_born;

	/* The numbers have started again. Only a look at them all is cheap wherever that was. */
	if (to < from) {
		g_autoptr(GArray) pids = proc_all();

		for (unsigned int i = 0; i < pids->len; i++)
			if (g_array_index(pids, pid_t, i) > from)
				follow_if_child(session, g_array_index(pids, pid_t, i), last);
		from = 0;
	}
	while (from < to)
		follow_if_child(session, ++from, last);
	session->pids_seen = to;
	session->pids_born = newest;
}

void attach_step(struct session *session, bool last)
{
	if (!session->pid || session->ended)
		return;
	if (session->settings.mode != SESSION_SAMPLE)
		follow_children(session, last);
	for (unsigned int i = session->running->len; i--;) {
		struct process *process = session->running->pdata[i];
		uint64_t image = proc_image(process->pid);

		if (!image && !proc_is_alive(process->pid)) {
			process_end(session, process);
		} else if (image && image != process->image) {
			process_end(session, process);
			if (!last)
				follow(session, process->pid);
		}
	}
	if (!session->running->len && !last) {
		session->ended = true;
		session->end_us = g_get_monotonic_time();
	}
}

static bool check_target(pid_t pid, GError **error)
{
	long group = proc_status_number(pid, "Tgid");

	if (group < 0)
		return fail(error, "there is no process %d", pid);
	if (group != pid)
		return fail(error, "%d is a thread; attach to its process, %ld", pid, group);
	if (pid == getpid())
		return fail(error, "process %d is this percall", pid);
	if (!proc_is_alive(pid))
		return fail(error, "process %d has ended", pid);
	if (proc_status_number(pid, "VmSize") < 0 && proc_status_number(pid, "Threads") == 1)
		return fail(error, "process %d is a kernel thread; -a samples those", pid);
	return inject_may_read(pid, error);
}

static void note_children(struct session *session)
{
	g_autoptr(GArray) children = proc_children(session->pid);

	for (unsigned int i = 0; i < children->len; i++) {
		pid_t child = g_array_index(children, pid_t, i);

		if (child != getpid()) {
			session_note(session,
				     "Children that were there before, such as process %d, are not "
				     "measured; attach to each by itself.",
				     child);
			return;
		}
	}
}

static bool attach(struct session *session, pid_t pid, GError **error)
{
	g_autofree char *name = g_strdup_printf("process %d", pid);
	struct process *process = NULL;

	session->attached = true;
	if (!session->settings.overhead_given)
		session->settings.overhead_percent = DEFAULT_OVERHEAD_PERCENT;
	if (pid && !check_target(pid, error))
		return false;

	session->pid = pid;
	session->pids_seen = session->pids_born = newest_pid();
	if (pid) {
		process = take(session, pid);
		note_children(session);
	}
	session->command = g_strdup(process ? process->command : "the whole machine");
	if (!session_open(session, process ? &process->program : &(struct program){}, name, error))
		return false;
	if (!attach_ways(session, process, error)) {
		session->refused = session_mode_is_open(session) && proc_is_alive(pid);
		return false;
	}
	session_start_clock(session);
	if (session->joined_late)
		session->baseline = session_snapshot(session);
	return true;
}

/* In the middle of an exec a process has no image. */
static uint64_t wait_for_image(pid_t pid)
{
	int64_t deadline_us = g_get_monotonic_time() + EXEC_WAIT_US;
	uint64_t image;

	while (!(image = proc_image(pid)) && proc_status_number(pid, "VmSize") >= 0 &&
	       inject_may_read(pid, NULL) && g_get_monotonic_time() < deadline_us)
		g_usleep(1000);
	return image;
}

/* Takes @refused, which failed with @cause. */
static struct session *sample_instead(struct session *refused, pid_t pid, const GError *cause,
				      GError **error)
{
	struct session *session = session_new_sampling(refused, cause);

	if (attach(session, pid, error))
		return session;
	session_add_cause(error, cause);
	session_free(session);
	return NULL;
}

struct session *session_attach(const struct session_settings *settings, pid_t pid, GError **error)
{
	/* A process that has just been started may exec under our hands, through a few wrappers. */
	for (int tries = 1;; tries++) {
		struct session *session = session_new(settings);
		uint64_t image = wait_for_image(pid);
		g_autoptr(GError) cause = NULL;
		bool again;

		if (attach(session, pid, &cause))
			return session;
		again = tries < MAX_TRIES && proc_image(pid) != image && proc_is_alive(pid);
		if (!again && session->refused)
			return sample_instead(session, pid, cause, error);
		session_free(session);
		if (!again) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return NULL;
		}
	}
}
