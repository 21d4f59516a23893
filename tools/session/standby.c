// SPDX-License-Identifier: MIT
#include "tools/session/standby.h"
#include "tools/inject/inject.h"
#include "tools/session/internal.h"
#include "tools/util/limits.h"
#include "tools/util/message.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANDLER_STACK_BYTES (64 << 10)

static const struct session *volatile launched;

/* What to say for each signal. There may be no memory to work it out by then. */
static char *last_words[NSIG];

static void say(const char *text)
{
	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		return;
}

/*
 * An exec frees all memory, ends the other threads, and closes the link, which lets every waiting
 * process go. The program stays our child.
 */
static void give_up(int number)
{
	static bool leaving;
	const struct session *session = launched;
	char pid[16], *argv[] = { program_invocation_name, STANDBY_COMMAND, pid, NULL };
	int status;

	while (__atomic_test_and_set(&leaving, __ATOMIC_ACQUIRE))
		pause();
	say(last_words[number]);
	if (!session || !session->start_us)
		_exit(EXIT_TROUBLE);
	say("         the program is left to run; the profile has only what was saved along the way\n");
	if (session_status(session, &status))
		_exit(signals_mirror(status));
	snprintf(pid, sizeof(pid), "%d", session->pid);
	syscall(SYS_execve, "/proc/self/exe", argv, environ);
	_exit(EXIT_TROUBLE);
}

/* With no limit to blame, a crash is a bug, and stays a crash. */
void standby_prepare(void)
{
	/* When memory runs out, GLib traps or aborts, and other libraries may use a null pointer.
	 */
	static const int fatal[] = { SIGTRAP, SIGABRT, SIGSEGV, SIGXCPU };
	static char stack[HANDLER_STACK_BYTES];
	struct sigaction action = { .sa_handler = give_up, .sa_flags = SA_ONSTACK };

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
		g_autofree char *limits = limits_behind_signal(fatal[i]);

		if (!limits)
			continue;
		last_words[fatal[i]] = g_strdup_printf(
			"percall: cannot go on within '%s'; raise that, or make it a soft limit "
			"with -S, which then binds only the program\n",
			limits);
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
		sigaction(fatal[i], &action, NULL);
	}
	limits_warn_before_cpu_kill();
}

void standby_set_session(const struct session *session)
{
	launched = session;
}

int standby_wait(struct session *session, struct signals *signals)
{
	struct pollfd fds[] = { { .fd = session_fd(session), .events = POLLIN },
				{ .fd = signals->fd, .events = POLLIN } };
	int status;

	while (!session_status(session, &status)) {
		poll(fds, G_N_ELEMENTS(fds), -1);
		inject_let_go();
		session_step(session);
		signals_step(signals, session);
	}
	return status;
}

int standby_main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct session *session;
	struct signals signals;
	int status;

	if (argc != 2)
		return EXIT_TROUBLE;
	signals_hold(&signals);
	session = session_new(&(struct session_settings){});
	session->pid = strtol(argv[1], NULL, 10);
	if (waitid(P_PID, session->pid, &(siginfo_t){}, WEXITED | WNOHANG | WNOWAIT))
		fail(&error, "process %d is not this percall's program", session->pid);
	if (error || !children_open(session, &error))
		return report_error(error);

	/* The program may have ended already. */
	raise(SIGCHLD);
	status = standby_wait(session, &signals);
	session_free(session);
	return signals_mirror(status);
}
