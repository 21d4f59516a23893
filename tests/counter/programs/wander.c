// SPDX-License-Identifier: MIT
/* wander: reads without pause while another thread moves the reader from CPU to CPU. */
#include "tests/counter/programs/check.h"

#include <pthread.h>
#include <unistd.h>

static volatile bool done;

static void *push(void *unused)
{
	for (int move = 0; move < 300; move++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(move % 2, &cpus);
		sched_setaffinity(getpid(), sizeof(cpus), &cpus);
		usleep(20 + move % 37);
	}
	done = true;
	return unused;
}

int main(void)
{
	struct percall_set *set = open_set("instructions,cycles");
	uint64_t last = 0, values[2], reads = 0, failed = 0;
	pthread_t pusher;

	pthread_create(&pusher, NULL, push, NULL);
	for (; !done; reads++) {
		failed += PERCALL_READ(set, values) || values[0] <= last ||
			  values[0] - last > 1000000000;
		last = values[0];
	}
	pthread_join(pusher, NULL);
	printf("%lu failed of %lu\n", failed, reads);
	return 0;
}
