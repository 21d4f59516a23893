// SPDX-License-Identifier: MIT
/*
 * busy ROUNDS: each round makes 100,000 calls of a short function and of strlen(), in one long
 * call.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static const char *volatile text = "text";

static KEEP unsigned long hot(unsigned long x)
{
	return x * 6364136223846793005UL + 1;
}

static KEEP unsigned long round_of_work(unsigned long x)
{
	for (int i = 0; i < 100000; i++)
		x = hot(x) + strlen(text);
	return x;
}

int main(int argc, char **argv)
{
	unsigned long x = 0;

	for (long rounds = strtol(argv[argc - 1], NULL, 10); rounds; rounds--)
		x = round_of_work(x);
	printf("%lu\n", x);
	return 0;
}
