// SPDX-License-Identifier: MIT
/*
 * Threads make calls until a byte comes on stdin, and then sleep inside a call. At a second byte
 * they wake, work and end, and the process forks, takes a signal and exits. With 'f' for that byte
 * it forks a child that makes calls for ever instead, and prints its pid.
 */
#include "common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef MACROS
#include <percall.h>
#else
#define PERCALL_FUNCTION()
#endif

#define THREADS 3

static pthread_barrier_t barrier;
static volatile int resting;

static KEEP void leaf(void)
{
	PERCALL_FUNCTION();
	STAY();
}

static KEEP void rest(void)
{
	PERCALL_FUNCTION();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	STAY();
}

static void *work(void *nothing)
{
	while (!resting)
		leaf();
	rest();
	/* Long enough for a timer on the thread's CPU time to fire. */
	for (int i = 0; i < 10000; i++) {
		leaf();
		burn(2000);
	}
	return nothing;
}

static void handler(int)
{
	leaf();
}

static char command(void)
{
	char byte;

	if (read(STDIN_FILENO, &byte, 1) != 1)
		exit(2);
	return byte;
}

static void fork_for_good(void)
{
	pid_t child = fork();

	while (!child && getppid() != 1 && !usleep(100))
		leaf();
	if (!child)
		_exit(0);
	printf("%d\n", child);
	command();
	kill(child, SIGKILL);
	exit(0);
}

int main(void)
{
	pthread_t threads[THREADS];
	int status = -1;

	setlinebuf(stdout);
	signal(SIGUSR1, handler);
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	puts("working");
	command();
	resting = 1;
	pthread_barrier_wait(&barrier);
	puts("resting");
	if (command() == 'f')
		fork_for_good();

	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
#ifndef MACROS
	if (!fork())
		exit(0);
	wait(&status);
#endif
	raise(SIGUSR1);
	printf("%d\n", status);
	return 0;
}
