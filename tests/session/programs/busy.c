// SPDX-License-Identifier: MIT
/* Makes 1000 calls that take 0.2 s of CPU time in all, and shows what it has of percall's. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void work(long until_us)
{
	do {
		for (int i = 0; i < 100000; i++)
			sink += i;
	} while (clock() < until_us);
}

int main(void)
{
	for (long i = 1; i <= 1000; i++)
		work(i * 200);
	printf("preload: %s\n", getenv("LD_PRELOAD") ?: "none");
	return 4;
}
