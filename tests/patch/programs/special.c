// SPDX-License-Identifier: MIT
/*
 * Calls with conventions of their own: for a library's thread-local variable, and of a nested
 * function through its trampoline. Build as a library, with gcc.
 */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noipa))

__thread long count;

/* With descriptors, the arguments stay in their registers while the variable is looked up. */
static KEEP long counts_per_thread(long a, long b, long c, long d)
{
	return (count += a) * b + c * d;
}

static KEEP long applies(long (*function)(long), long x)
{
	return function(x) + 1;
}

int main(void)
{
	long sum = 0;

#ifndef __clang__
	long nested(long x)
	{
		return sum += x;
	}
#else
	long (*nested)(long) = labs;
#endif
	for (long i = 0; i < 100; i++)
		sum += counts_per_thread(i, i + 1, i + 2, applies(nested, i)) % 1000;
	printf("%ld\n", sum);
	return 0;
}
