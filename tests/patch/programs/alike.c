// SPDX-License-Identifier: MIT
/* Functions that have a run of instructions in common, for a compiler to outline. */
#include <stdio.h>

#define ALIKE(name, divisor)                                                 \
	static __attribute__((noinline)) unsigned long name(unsigned long x) \
	{                                                                    \
		x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;                      \
		x = (x ^ x >> 27) * 0x94d049bb133111eb;                      \
		return (x ^ x >> 31) % (divisor);                            \
	}

ALIKE(first, 1000)
ALIKE(second, 77)
ALIKE(third, 123457)

int main(void)
{
	unsigned long sum = 0;

	for (unsigned long i = 0; i < 100; i++)
		sum += first(i) + second(i) + third(i);
	printf("%lu\n", sum);
	return 0;
}
