// SPDX-License-Identifier: MIT
/*
 * crowd THREADS [EVENTS]: that many threads, all alive at once, each call work() and open a set of
 * EVENTS. Then the program opens 20 files. Prints how many sets came from each source, how many
 * were refused, and how many files opened.
 */
#include "tests/counter/programs/check.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int by_perf, by_clock, refused;

static __attribute__((noinline)) void work(void)
{
	known_loop(10000);
}

static void *take_part(void *events)
{
	struct percall_set *set = NULL;

	work();
	pthread_mutex_lock(&lock);
	if (events && percall_open(&set, events))
		refused++;
	by_perf += !strcmp(percall_source(set), "perf");
	by_clock += !strcmp(percall_source(set), "clock");
	if (set)
		count(set);
	pthread_mutex_unlock(&lock);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	percall_close(set);
	return NULL;
}

int main(int argc, char **argv)
{
	int threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1, files = 0;
	pthread_t *ids = calloc(threads, sizeof(*ids));

	pthread_barrier_init(&barrier, NULL, threads + 1);
	for (int i = 0; i < threads; i++)
		must(-pthread_create(&ids[i], NULL, take_part, argc > 2 ? argv[2] : NULL),
		     "thread");
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 20; i++)
		files += open("/dev/null", O_RDONLY) >= 0;
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	printf("perf %d clock %d refused %d files %d\n", by_perf, by_clock, refused, files);
	free(ids);
	return 0;
}
