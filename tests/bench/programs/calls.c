// SPDX-License-Identifier: MIT
/*
 * calls MILLIONS [THREADS]: prints the ns of CPU time for one call of a one-line function, and for
 * two bare reads of the timer. Build it with and without probes, and subtract. With a file name in
 * $CALLS_WAIT, it starts once that file exists.
 */
#include <percall.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define UNPROBED __attribute__((no_instrument_function))
#define FLOOR_ROUNDS 200000

static long calls;

static __attribute__((noinline)) long step(long value)
{
	PERCALL_FUNCTION();

	__asm__ __volatile__("" : "+r"(value));
	return value * 3 + 1;
}

static inline UNPROBED __attribute__((always_inline)) double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void *run(void *result)
{
	double start = cpu_ns();
	long value = 0;

	for (long i = 0; i < calls; i++)
		value += step(i);
	__asm__ __volatile__("" : : "r"(value));
	*(double *)result = (cpu_ns() - start) / calls;
	return NULL;
}

int main(int argc, char **argv)
{
	long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	const char *wait = getenv("CALLS_WAIT");
	double each[2] = {}, start;
	pthread_t second;

	calls = argc > 1 ? strtod(argv[1], NULL) * 1e6 : 1e6;
	while (wait && access(wait, F_OK))
		usleep(10000);
	if (threads > 1)
		pthread_create(&second, NULL, run, &each[1]);
	run(&each[0]);
	if (threads > 1)
		pthread_join(second, NULL);

	start = cpu_ns();
	for (int i = 0; i < FLOOR_ROUNDS; i++) {
		percall_timer();
		percall_timer();
	}
	printf("%.3f %.3f\n", threads > 1 ? (each[0] + each[1]) / 2 : each[0],
	       (cpu_ns() - start) / FLOOR_ROUNDS);
	return 0;
}
