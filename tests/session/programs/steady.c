// SPDX-License-Identifier: MIT
/*
 * Serves until a file called "stop" appears, checking its own results. A file called "batch" makes
 * it call batch_item() 1000 times; "fork" and "exec" make it do that. It removes each when done.
 */
#include "work.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

WORK(batch_item)
WORK(in_child)

static __attribute__((noinline)) unsigned long square(unsigned long number)
{
	sink = number;
	return number * number;
}

static __attribute__((noinline)) void handle_request(void)
{
	unsigned long sum = 0;

	for (unsigned long i = 1; i <= 1000; i++)
		sum += square(i);
	if (sum != 1000UL * 1001 * 2001 / 6)
		abort();
}

/* Like many programs, it takes a failed wait for an error. */
static void rest(void)
{
	if (poll(NULL, 0, 2))
		abort();
}

static void *worker(void *unused)
{
	while (access("stop", F_OK)) {
		handle_request();
		rest();
	}
	return unused;
}

static void child(void)
{
	printf("child %d\n", getpid());
	unlink("fork");
	while (access("stop", F_OK)) {
		in_child();
		rest();
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	pthread_t threads[3];

	setlinebuf(stdout);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	puts("ready");
	for (int forked = 0; access("stop", F_OK); rest()) {
		if (!access("batch", F_OK)) {
			REPEAT(1000, batch_item);
			unlink("batch");
		}
		if (!access("fork", F_OK) && !forked++ && !fork())
			child();
		if (argc && !unlink("exec"))
			execv(argv[0], argv);
	}
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	puts("done");
	return 0;
}
