// SPDX-License-Identifier: MIT
/* Functions that sleep, spin beside a rival thread on one CPU, and stall once in millions of calls.
 */
#include "common.h"

#include <pthread.h>
#include <sched.h>

static volatile int done;

static KEEP void sleeper(void)
{
	sleep_ms(20);
}

static KEEP double spinner(void)
{
	return spin_ms(20);
}

static KEEP void *rival(void *unused)
{
	while (!done)
		burn(1000);
	return unused;
}

static KEEP void stalls(int now)
{
	if (now)
		spin_ms(12);
	burn(5);
}

/* Prints the milliseconds that spinner() really took. */
int main(void)
{
	pthread_t thread;
	double spun = 0;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_create(&thread, NULL, rival, NULL);
	for (int i = 0; i < 10; i++) {
		sleeper();
		spun += spinner();
	}
	done = 1;
	pthread_join(thread, NULL);
	for (int i = 0; i < 3000000; i++)
		stalls(i == 2345678);
	printf("%f\n", spun);
	return 0;
}
