// SPDX-License-Identifier: MIT
/* Leaves a > b by longjmp 1000 times, to each of two buffers, then spins and calls c. */
#include "common.h"

#include <setjmp.h>

static jmp_buf outer, inner;

static KEEP void b(jmp_buf to)
{
	if (to)
		longjmp(to, 1);
}

static KEEP void a(jmp_buf to)
{
	b(to);
	STAY();
}

static KEEP void middle(void)
{
	if (!setjmp(inner))
		a(inner);
	a(outer);
	STAY();
}

/* A large frame puts its hooks below the frames that were left. */
static KEEP void c(void)
{
	char room[20000];

	__asm__ __volatile__("" : : "r"(room) : "memory");
}

int main(void)
{
	static int i;

	for (i = 0; i < 1000; i++)
		if (!setjmp(outer))
			a(outer);
	for (i = 0; i < 1000; i++)
		if (!setjmp(outer))
			middle();
	spin_ms(100);
	c();
	puts("done");
	return 0;
}
