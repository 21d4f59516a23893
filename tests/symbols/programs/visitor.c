// SPDX-License-Identifier: MIT
/* A library. Its time goes to a function that is not exported, by way of one that is. */
#include <unistd.h>

static volatile long sink;

long visit(int steps);

__attribute__((noinline)) static void hidden(int steps)
{
	for (int i = 0; i < steps; i++)
		sink += i;
}

long visit(int steps)
{
	hidden(steps);
	return sink + getppid();
}
