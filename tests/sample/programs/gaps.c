// SPDX-License-Identifier: MIT
/*
 * Prints what percentage of its running time goes to interruptions, which it sees as gaps in the
 * clock. Those long enough to be another thread's turn are left out, so a busy machine matters
 * less.
 */
#include <stdio.h>
#include <time.h>

#define SHORTEST_NS 1000
#define LONGEST_NS 200000

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void)
{
	long running = 0, interrupted = 0;

	for (long last = now_ns(), now; running < 500000000; last = now) {
		now = now_ns();
		if (now - last < SHORTEST_NS)
			running += now - last;
		else if (now - last < LONGEST_NS)
			interrupted += now - last;
	}
	printf("%f\n", 100.0 * interrupted / running);
	return 0;
}
