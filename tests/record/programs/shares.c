// SPDX-License-Identifier: MIT
/* Ten million calls of a short function, then one call that does the same work. Prints the
 * milliseconds of that. */
#include "common.h"

#define CALLS 10000000
#define STEPS 16

INLINE unsigned long work(unsigned long value)
{
#pragma GCC unroll 16
	for (int i = 0; i < STEPS; i++) {
		value *= value;
		__asm__ __volatile__("" : "+r"(value));
	}
	return value;
}

static KEEP unsigned long tiny(unsigned long value)
{
	return work(value);
}

static KEEP unsigned long large(unsigned long value)
{
	for (int i = 0; i < CALLS; i++)
		value = work(value);
	return value;
}

int main(void)
{
	unsigned long value = 3;
	double start;

	for (int i = 0; i < CALLS; i++)
		value = tiny(value);
	start = cpu_ms();
	value = large(value);
	printf("%f\n", cpu_ms() - start);
	return value == 0;
}
