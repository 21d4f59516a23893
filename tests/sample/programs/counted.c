// SPDX-License-Identifier: MIT
/* Loops of two instructions a turn. */
#include "spin.h"

static FRAME void loop(long turns)
{
#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
}

static FRAME void three(void)
{
	loop(150000000);
}

static FRAME void one(void)
{
	loop(50000000);
}

int main(void)
{
	three();
	one();
	return 0;
}
