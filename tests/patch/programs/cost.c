// SPDX-License-Identifier: MIT
/* cost KIND: prints the nanoseconds of CPU time that one call of that kind takes, at best. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

#define KEEP __attribute__((noinline))
#define CALLS 1000000
#define ROUNDS 25

static const char *volatile text = "text";
static volatile unsigned long sink;

static KEEP unsigned long leaf(unsigned long x)
{
	return x * 3 + 1;
}

static KEEP unsigned long jumper(unsigned long x)
{
	return leaf(x ^ 5);
}

static KEEP unsigned long timed(unsigned long x)
{
	unsigned long start = __rdtsc();

	return x * 3 + 1 + (__rdtsc() - start);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

#define REPEAT(call)                    \
	for (int i = 0; i < CALLS; i++) \
	sum += (call)

static KEEP void run(const char *kind)
{
	unsigned long sum = 0;

	if (!strcmp(kind, "call"))
		REPEAT(leaf(i));
	else if (!strcmp(kind, "tail"))
		REPEAT(jumper(i));
	else if (!strcmp(kind, "import"))
		REPEAT(strlen(text));
	else
		REPEAT(timed(i));
	sink = sum;
}

int main(int argc, char **argv)
{
	double best = 1e30;

	for (int round = 0; round < ROUNDS; round++) {
		double start = now_ns(), spent;

		run(argv[argc - 1]);
		spent = now_ns() - start;
		best = spent < best ? spent : best;
	}
	printf("%.3f\n", best / CALLS);
	return 0;
}
