// SPDX-License-Identifier: MIT
/*
 * wander moves|signals: reads without pause, while another thread moves the reader from CPU to CPU
 * or a timer sends it signals. Both abandon a guarded read, and only the first changes the page.
 */
#include "tests/counter/programs/check.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define DISTURBANCES 300

static volatile sig_atomic_t left = DISTURBANCES;

static void *push(void *unused)
{
	for (; left > 0; left--) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(left % 2, &cpus);
		sched_setaffinity(getpid(), sizeof(cpus), &cpus);
		usleep(20 + left % 37);
	}
	return unused;
}

static void on_alarm(int number)
{
	(void)number;
	left--;
}

int main(int argc, char **argv)
{
	const struct itimerval often = { { .tv_usec = 53 }, { .tv_usec = 53 } };
	struct percall_set *set = open_set("instructions,cycles");
	uint64_t last = 0, values[2] = {}, reads = 0, failed = 0;
	pthread_t pusher;

	if (argc > 1 && !strcmp(argv[1], "signals")) {
		signal(SIGALRM, on_alarm);
		setitimer(ITIMER_REAL, &often, NULL);
	} else {
		pthread_create(&pusher, NULL, push, NULL);
	}
	for (; left > 0; reads++) {
		int err = PERCALL_READ(set, values);

		if ((err || values[0] <= last || values[0] - last > 1000000000) && failed++ < 5)
			printf("read %lu gave %d, and %lu instructions after %lu\n", reads, err,
			       values[0], last);
		last = values[0];
	}
	printf("%lu failed of %lu\n", failed, reads);
	return 0;
}
