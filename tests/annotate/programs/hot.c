// SPDX-License-Identifier: MIT
/* work() spends a quarter of its time on one line, and three quarters on another, inlined one. */
#include <stdio.h>

#define TURNS 100000

static inline __attribute__((always_inline)) unsigned long churn(unsigned long x)
{
	/* clang-format off */
	for (int i = 0; i < 3 * TURNS; i++) { x = x * x + 1; __asm__("" : "+r"(x)); } /* LONG */
	/* clang-format on */
	return x;
}

static __attribute__((noinline, cold)) void complain(void)
{
	puts("rare");
}

static __attribute__((noinline)) unsigned long work(unsigned long x)
{
	/* clang-format off */
	for (int i = 0; i < TURNS; i++) { x = x * x + 1; __asm__("" : "+r"(x)); } /* SHORT */
	/* clang-format on */
	if (x == 12345)
		complain();
	return churn(x); /* CALL */
}

int main(int argc, char **argv __attribute__((unused)))
{
	unsigned long x = argc;

	for (int i = 0; i < 6000; i++)
		x = work(x);
	return x == 12345;
}
