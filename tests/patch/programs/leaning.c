// SPDX-License-Identifier: MIT
/* A long function calls a short one all the time, and ends by jumping to it. */
#include <stdio.h>

static __attribute__((noinline)) unsigned long hot(unsigned long x)
{
	return x * 6364136223846793005UL + 1;
}

static __attribute__((noinline)) unsigned long leaning(unsigned long x)
{
	for (int i = 0; i < 500000; i++)
		x = hot(x);
	return hot(x);
}

int main(int argc, char **argv)
{
	unsigned long x = argc;

	(void)argv;
	for (int i = 0; i < 1000; i++)
		x = leaning(x);
	printf("%lu\n", x);
	return 0;
}
