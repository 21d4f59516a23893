// SPDX-License-Identifier: MIT
/* work() spends a quarter of its time on one line, and three quarters on another, inlined one. */
#include <stdio.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) unsigned long churn(unsigned long x, int turns)
{
	/* clang-format off */
	for (int i = 0; i < 3 * turns; i++) { x = x * x + 1; __asm__("" : "+r"(x)); } /* LONG */
	/* clang-format on */
	return x;
}

static __attribute__((noinline, cold)) void complain(void)
{
	puts("rare");
}

static __attribute__((noinline)) unsigned long work(unsigned long x, int turns)
{
	/* clang-format off */
	for (int i = 0; i < turns; i++) { x = x * x + 1; __asm__("" : "+r"(x)); } /* SHORT */
	/* clang-format on */
	if (x == 12345)
		complain();
	return churn(x, turns); /* CALL */
}

int main(int argc, char **argv __attribute__((unused)))
{
	unsigned long x = argc;

	/* Calls of one length could keep step with the samples. */
	for (int i = 0; i < 6000; i++)
		x = work(x, 50000 + rand() % 100000);
	return x == 12345;
}
