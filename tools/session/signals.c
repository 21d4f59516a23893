// SPDX-License-Identifier: MIT
/* Passes signals to the launched program, and its stops and its death back to the shell. */
#include "tools/session/signals.h"
#include "tools/session/deputy.h"
#include "tools/util/proc.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

void signals_hold(struct signals *signals)
{
	static const int held[] = { SIGHUP,  SIGINT,  SIGQUIT,	SIGTERM, SIGUSR1,
				    SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
		sigaddset(&set, held[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&set, number);
	sigprocmask(SIG_BLOCK, &set, NULL);
	*signals = (struct signals){ .fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK) };

	/* This becomes a failed write, which is reported. */
	signal(SIGPIPE, SIG_IGN);
}

static bool is_descendant(pid_t pid)
{
	while (pid > 1 && pid != getpid())
		pid = proc_status_number(pid, "PPid");
	return pid == getpid();
}

/*
 * The terminal signals the whole process group, and so do "kill %1" and a program's kill(0, ...). A
 * second copy would do harm: many servers take it as an order to exit without cleaning up. Only a
 * hangup goes to the session's leader alone.
 */
static bool program_has_it(const struct signalfd_siginfo *info, pid_t program)
{
	bool for_group = deputy_got(info->ssi_signo, info->ssi_pid);

	if (info->ssi_code != SI_KERNEL)
		return (for_group && getpgid(program) == getpgrp()) || is_descendant(info->ssi_pid);
	if (info->ssi_signo == SIGALRM || (info->ssi_signo == SIGHUP && getsid(0) == getpid()))
		return false;
	return getpgid(program) == getpgrp();
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void take_default_action(int number)
{
	sigset_t set, before;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void handle(struct signals *signals, struct session *session,
		   const struct signalfd_siginfo *info)
{
	int number = info->ssi_signo, status;
	bool program_runs = session_is_launched(session) && !session_status(session, &status);

	if (program_runs && !program_has_it(info, session_pid(session)))
		session_signal(session, number);

	if (number == SIGINT || number == SIGTERM || number == SIGQUIT ||
	    (number == SIGHUP && !program_runs && !is_ignored(SIGHUP)))
		signals->interrupted = true;
	else if (number == SIGTSTP && program_runs)
		signals->suspending = true;
	else if (number == SIGTSTP)
		take_default_action(SIGTSTP);
}

static bool is_still_stopped(pid_t program)
{
	siginfo_t change = {};

	return !waitid(P_PID, program, &change, WCONTINUED | WNOHANG) && !change.si_pid;
}

static void stop_with_program(struct signals *signals, struct session *session)
{
	unsigned int wakes = deputy_wakes();

	if (is_still_stopped(session_pid(session))) {
		take_default_action(signals->stop);
		/* Some other process has a request. The tool answers, and then stops again. */
		if (deputy_wakes() != wakes)
			return;
		if (is_still_stopped(session_pid(session)))
			session_signal(session, SIGCONT);
	}
	signals->stop = 0;
}

void signals_step(struct signals *signals, struct session *session)
{
	struct signalfd_siginfo info;
	int stop;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info))
		handle(signals, session, &info);

	/* Whoever sends the program alone a SIGSTOP would not know to continue the tool. */
	stop = session_take_stop(session);
	if (stop && (stop != SIGSTOP || signals->suspending)) {
		signals->suspending = false;
		signals->stop = stop;
	}
	if (signals->stop)
		stop_with_program(signals, session);
}

int signals_mirror(int status)
{
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	prctl(PR_SET_DUMPABLE, 0); /* or the tool's core would replace the program's */
	take_default_action(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
