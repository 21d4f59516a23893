// SPDX-License-Identifier: MIT
/*
 * crowd threads|children COUNT: all are alive at once, and each makes 10 calls. Meanwhile the main
 * thread opens 20 files.
 */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(work)

static struct {
	sem_t arrived, released;
} *gate;

static void *member(void *unused)
{
	REPEAT(10, work);
	sem_post(&gate->arrived);
	while (sem_wait(&gate->released))
		;
	return unused;
}

static int start_child(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(!!member(NULL));
	return pid < 0;
}

int main(int argc, char **argv)
{
	static pthread_t threads[20000];
	int forking = argc > 2 && !strcmp(argv[1], "children");
	int count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	int started = 0, opened = 0, ended = 0, status;
	pthread_attr_t small;

	gate = mmap(NULL, sizeof(*gate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sem_init(&gate->arrived, 1, 0);
	sem_init(&gate->released, 1, 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);

	while (started < count &&
	       !(forking ? start_child() : pthread_create(&threads[started], &small, member, NULL)))
		started++;
	for (int i = 0; i < started; i++)
		while (sem_wait(&gate->arrived))
			;
	for (int i = 0; i < 20; i++)
		opened += open("/dev/null", O_RDONLY) >= 0;
	for (int i = 0; i < started; i++)
		sem_post(&gate->released);
	for (int i = 0; i < started; i++)
		ended += forking ? wait(&status) > 0 && !status : !pthread_join(threads[i], NULL);
	printf("started %d, opened %d, ended %d\n", started, opened, ended);
	return 0;
}
