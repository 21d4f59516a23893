// SPDX-License-Identifier: MIT
/* Follows system() and popen(), whose calls to posix_spawn() stay inside libc. */
#include "lib/preload/environment.h"
#include "lib/preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

PRELOAD_NEXT(popen)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* While any thread is in system(), these are ignored, as POSIX has it. Under the lock. */
static const int keyboard_signals[] = { SIGINT, SIGQUIT };
static struct sigaction saved_actions[2];
static unsigned int nr_waiting;

struct shell {
	pid_t pid;
	sigset_t saved_mask;
};

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void reset_lock(void)
{
	pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(NULL, NULL, reset_lock);
}

/* Leaves in @defaults the signals that the shell must get back. */
static void hold_signals(struct shell *shell, sigset_t *defaults)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	sigset_t child;

	sigemptyset(defaults);
	take_lock();
	for (int i = 0; i < 2; i++) {
		if (!nr_waiting)
			sigaction(keyboard_signals[i], &ignore, &saved_actions[i]);
		if (saved_actions[i].sa_handler != SIG_IGN)
			sigaddset(defaults, keyboard_signals[i]);
	}
	nr_waiting++;
	drop_lock();

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child, &shell->saved_mask);
}

/* Also runs when the thread is cancelled, and then the shell is still there. */
static void release_signals(void *data)
{
	struct shell *shell = data;

	if (shell->pid > 0) {
		kill(shell->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(shell->pid, NULL, 0));
	}
	take_lock();
	nr_waiting--;
	for (int i = 0; i < 2 && !nr_waiting; i++)
		sigaction(keyboard_signals[i], &saved_actions[i], NULL);
	drop_lock();
	pthread_sigmask(SIG_SETMASK, &shell->saved_mask, NULL);
}

static int run_shell(struct shell *shell, const char *command, const sigset_t *defaults)
{
	char *argv[] = { "sh", "-c", (char *)command, NULL };
	posix_spawnattr_t attributes;
	int status, err;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &shell->saved_mask);
	posix_spawnattr_setsigdefault(&attributes, defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	err = posix_spawn(&shell->pid, _PATH_BSHELL, NULL, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	if (err) {
		errno = err;
		status = W_EXITCODE(127, 0);
	} else if (TEMP_FAILURE_RETRY(waitpid(shell->pid, &status, 0)) != shell->pid) {
		status = -1;
	}
	shell->pid = 0;
	return status;
}

PRELOAD_EXPORT int system(const char *command)
{
	struct shell shell = {};
	sigset_t defaults;
	int status;

	hold_signals(&shell, &defaults);
	pthread_cleanup_push(release_signals, &shell);
	status = run_shell(&shell, command ?: "exit 0", &defaults);
	pthread_cleanup_pop(1);
	return command ? status : !status;
}

/*
 * Only libc can make a stream that pclose() knows, so it is lent our environment for the moment of
 * the call. The memory is static because another thread may still be reading it in getenv().
 */
PRELOAD_EXPORT FILE *popen(const char *command, const char *mode)
{
	static char *room[16384];
	struct follow follow;
	int saved_errno = errno, cancel_state, fd;
	char **own, **lent;
	FILE *stream;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	take_lock();
	own = environ;
	fd = open(_PATH_BSHELL, O_PATH | O_CLOEXEC);
	follow_ask(&follow, fd, _PATH_BSHELL, own);
	if (fd >= 0)
		close(fd);
	lent = follow.room <= sizeof(room) ? (char **)follow_environment(&follow, room) : own;

	errno = saved_errno;
	__atomic_store_n(&environ, lent, __ATOMIC_RELEASE);
	stream = next_popen()(command, mode);
	__atomic_compare_exchange_n(&environ, &lent, own, false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
	drop_lock();
	pthread_setcancelstate(cancel_state, NULL);
	return stream;
}
