// SPDX-License-Identifier: MIT
#include "tools/top/signals.h"
#include "tools/session/deputy.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

#define FOREGROUND_LOOK_MS 100

static volatile sig_atomic_t received, stop_wanted;
static void (*crash_hook)(void), (*before_stop)(void), (*after_stop)(void);
static sigset_t deferred;
static struct sigaction earlier[NSIG];

static void note_signal(int number)
{
	if (number == SIGTSTP)
		stop_wanted = true;
	else
		received = number;
}

static void crash(int number)
{
	crash_hook();
	sigaction(number, &earlier[number], NULL);
	raise(number);
}

static void defer(int number)
{
	struct sigaction action = { .sa_handler = note_signal }, old;

	/* What nohup or a shell has us ignore stays ignored. */
	if (sigaction(number, NULL, &old) || old.sa_handler != SIG_DFL)
		return;
	sigaction(number, &action, NULL);
	sigaddset(&deferred, number);
}

void signals_catch(void)
{
	static const int ending[] = { SIGHUP,  SIGINT,	SIGQUIT, SIGTERM,   SIGUSR1,
				      SIGUSR2, SIGPIPE, SIGALRM, SIGVTALRM, SIGPROF,
				      SIGXCPU, SIGXFSZ, SIGIO,	 SIGPWR,    SIGSTKFLT };

	sigemptyset(&deferred);
	sigaddset(&deferred, SIGWINCH);
	for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
		defer(ending[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		defer(number);
	pthread_sigmask(SIG_BLOCK, &deferred, NULL);
}

void signals_on_crash(void (*hook)(void))
{
	static const int fatal[] = { SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
				     SIGABRT, SIGTRAP, SIGSYS, SIGXCPU };
	struct sigaction action = { .sa_handler = crash, .sa_flags = SA_RESETHAND | SA_ONSTACK };

	crash_hook = hook;
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		sigaction(fatal[i], &action, &earlier[fatal[i]]);
}

/* Left to itself, curses ignores Ctrl-Z for as long as it draws. */
void signals_on_stop(void (*before)(void), void (*after)(void))
{
	before_stop = before;
	after_stop = after;
	defer(SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &deferred, NULL);
}

static void act_by_default(int number)
{
	sigset_t one;

	signal(number, SIG_DFL);
	sigemptyset(&one);
	sigaddset(&one, number);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	raise(number);
	pthread_sigmask(SIG_BLOCK, &one, NULL);
}

static void take_deferred(struct pollfd *fds, int count, int timeout_ms)
{
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (sigismember(&deferred, number) == 1)
			sigdelset(&mask, number);

	/* ppoll() leaves signals pending when a descriptor is ready, which may be always. */
	if (!received && ppoll(fds, count, timeout_ms < 0 ? NULL : &timeout, &mask) > 0)
		ppoll(NULL, 0, &(struct timespec){}, &mask);
}

static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void stop(void)
{
	unsigned int wakes = deputy_wakes();

	stop_wanted = false;
	before_stop();
	act_by_default(SIGTSTP);
	/* If it was continued for the program's sake, the terminal is still the shell's. */
	while (deputy_wakes() != wakes && !received && is_in_background())
		take_deferred(NULL, 0, FOREGROUND_LOOK_MS);
	defer(SIGTSTP);
	after_stop();
}

bool signals_poll(struct pollfd *fds, int count, int timeout_ms)
{
	take_deferred(fds, count, timeout_ms);
	if (stop_wanted)
		stop();
	return !received;
}

void signals_finish(void)
{
	if (received)
		act_by_default(received);
}
