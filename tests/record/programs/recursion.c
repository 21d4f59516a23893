// SPDX-License-Identifier: MIT
/* Recursion that is deep, that ends in a long call, and that goes through two functions. */
#include "common.h"

static KEEP void deep(int levels)
{
	if (levels)
		deep(levels - 1);
	STAY();
}

static KEEP void r(int levels)
{
	if (levels)
		r(levels - 1);
	else
		spin_ms(100);
	STAY();
}

static void a(int levels);

static KEEP void b(int levels)
{
	a(levels);
	STAY();
}

static KEEP void a(int levels)
{
	if (levels)
		b(levels - 1);
	else
		spin_ms(100);
	STAY();
}

static KEEP void after(void)
{
	STAY();
}

/* With an argument, the stack overflows. */
int main(int argc, char **argv)
{
	(void)argv;
	deep(argc > 1 ? -1 : 100000);
	after();
	r(10);
	a(5);
	puts("done");
	return 0;
}
