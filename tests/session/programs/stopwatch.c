// SPDX-License-Identifier: MIT
/*
 * stopwatch THREADS: every thread reads the clock as often as it can, or between naps if there are
 * several. On SIGTERM it prints the longest time, in ms, for which any thread saw nothing.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NAP_US 2000

static volatile sig_atomic_t stopping;
static volatile unsigned long sink;
static int nap_us;

static void stop(int signal)
{
	stopping = signal;
}

static __attribute__((noinline)) double now_ms(void)
{
	struct timespec time;

	for (int i = 0; i < 1000; i++)
		sink++;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void *watch(void *result)
{
	double *longest = result;

	for (double before = now_ms(), now; !stopping; before = now) {
		if (nap_us)
			usleep(nap_us);
		now = now_ms();
		if (now - before - nap_us / 1e3 > *longest)
			*longest = now - before - nap_us / 1e3;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[1000];
	static double longest[1000];
	int count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;

	signal(SIGTERM, stop);
	nap_us = count > 1 ? NAP_US : 0;
	for (int i = 1; i < count; i++)
		pthread_create(&threads[i], NULL, watch, &longest[i]);
	puts("ready");
	fflush(stdout);
	watch(&longest[0]);
	for (int i = 1; i < count; i++) {
		pthread_join(threads[i], NULL);
		if (longest[i] > longest[0])
			longest[0] = longest[i];
	}
	printf("%f\n", longest[0]);
	return 0;
}
