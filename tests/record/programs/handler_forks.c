// SPDX-License-Identifier: MIT
/* A signal handler forks, and the child returns into whatever was interrupted. */
#include "common.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef MACROS
#include <percall.h>
#else
#define PERCALL_FUNCTION()
#endif

#define CHILDREN 150
#define CHILD_CALLS 10

static volatile int in_child, children, crashed;
static pid_t (*make_child)(void) = fork;
static int twice;

static KEEP void leaf(void)
{
	PERCALL_FUNCTION();
	STAY();
}

static KEEP void childs_leaf(void)
{
	PERCALL_FUNCTION();
	STAY();
}

INLINE void arm(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
}

INLINE int failed(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) != child || status;
}

static void handler(int)
{
	pid_t child = make_child();

	if (!child && twice) {
		child = make_child();
		if (child)
			_exit(failed(child));
	}
	if (!child) {
		in_child = 1;
		return;
	}
	crashed += failed(child);
	if (++children < CHILDREN)
		arm();
}

int main(int, char **argv)
{
	long calls = 0;

	twice = !strcmp(argv[1], "twice");
	if (!strcmp(argv[1], "_Fork"))
		make_child = _Fork;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
		  NULL);
	arm();
	for (; children < CHILDREN && !in_child; calls++)
		leaf();
	for (int i = 0; in_child && i < CHILD_CALLS; i++)
		childs_leaf();
	if (in_child)
		_exit(0);
	printf("%d crashed\n%ld\n", crashed, calls);
	return 0;
}
