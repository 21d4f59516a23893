// SPDX-License-Identifier: MIT
/*
 * Waits for the launched program. The tool also adopts its orphans, so that having no children
 * left means that the whole tree has ended, daemons included.
 */
#include "tools/session/deputy.h"
#include "tools/session/internal.h"
#include "tools/session/standby.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct children {
	GArray *inherited; /* those that a shell left the tool, as with >(...); or NULL */
	bool program_ended;
	int status;
	int stop_signal;
};

/* A handler works whichever of the tool's threads gets the signal, which signalfd() does not. */
static int child_event = -1;

static void on_sigchld(G_GNUC_UNUSED int signal)
{
	int saved_errno = errno;

	eventfd_write(child_event, 1);
	errno = saved_errno;
}

static bool is_inherited(const struct children *children, pid_t pid)
{
	for (unsigned int i = 0; children->inherited && i < children->inherited->len; i++)
		if (g_array_index(children->inherited, pid_t, i) == pid)
			return true;
	return false;
}

static bool only_inherited_left(const struct children *children)
{
	g_autoptr(GArray) left = NULL;

	if (!children->inherited || !children->program_ended)
		return false;
	left = proc_children(getpid());
	for (unsigned int i = 0; i < left->len; i++)
		if (!is_inherited(children, g_array_index(left, pid_t, i)))
			return false;
	return true;
}

/* The ways take their last look while it is a zombie, whose CPU time can still be read. */
static void reap(struct session *session, const siginfo_t *change)
{
	struct children *children = session->children;
	struct process *process =
		g_hash_table_lookup(session->by_pid, GINT_TO_POINTER(change->si_pid));
	int status;

	if (process && change->si_code != CLD_STOPPED && change->si_code != CLD_TRAPPED)
		process_end(session, process);
	if (waitpid(change->si_pid, &status, WNOHANG | WUNTRACED) != session->pid ||
	    children->program_ended)
		return;
	if (WIFSTOPPED(status)) {
		children->stop_signal = WSTOPSIG(status);
	} else {
		children->program_ended = true;
		children->status = status;
	}
}

static void children_changed(struct session *session, int fd)
{
	struct children *children = session->children;
	siginfo_t change;
	eventfd_t count;
	int none_left;

	eventfd_read(fd, &count);
	session_step_ways(session);
	while (!(none_left = waitid(P_ALL, 0, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT)) &&
	       change.si_pid)
		reap(session, &change);

	if (!session->ended && children->program_ended &&
	    (none_left || only_inherited_left(children))) {
		session->ended = true;
		session->end_us = session->end_us ?: g_get_monotonic_time();
		process_end_all(session);
	}
}

bool children_open(struct session *session, GError **error)
{
	const struct sigaction action = { .sa_handler = on_sigchld, .sa_flags = SA_RESTART };
	siginfo_t info;
	sigset_t set;

	child_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (child_event < 0)
		return fail(error, "cannot wait for the program: %s", g_strerror(errno));
	session->children = g_new0(struct children, 1);
	if (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		session->children->inherited = proc_children(getpid());
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	sigaction(SIGCHLD, &action, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	session_on_readable(session, child_event, children_changed);
	standby_set_session(session);
	return true;
}

void children_close(struct session *session)
{
	deputy_stop();
	if (!session->children)
		return;
	standby_set_session(NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	session_unwatch(session, child_event);
	close(child_event);
	if (session->children->inherited)
		g_array_unref(session->children->inherited);
	g_clear_pointer(&session->children, g_free);
}

bool session_status(const struct session *session, int *status)
{
	if (!session->children || !session->children->program_ended)
		return false;
	*status = session->children->status;
	return true;
}

int session_take_stop(struct session *session)
{
	int signal = session->children ? session->children->stop_signal : 0;

	if (signal)
		session->children->stop_signal = 0;
	return signal;
}

/* Until it is reaped, its pid cannot pass to another process. */
void session_signal(struct session *session, int signal)
{
	if (session->children && !session->children->program_ended)
		kill(session->pid, signal);
}
