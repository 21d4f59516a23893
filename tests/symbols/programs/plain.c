// SPDX-License-Identifier: MIT
/* Calls work() 500 times, and libc in the ways that need a linkage table to be recognised. */
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

volatile long sink;
static jmp_buf top;

void work(int steps);

__attribute__((noinline)) void work(int steps)
{
	for (int i = 0; i < steps; i++)
		sink += i;
	sink += getppid() < 0;
}

__attribute__((noinline)) static int pick(int kind)
{
	switch (kind) {
	case 0:
		return puts("zero");
	case 1:
		return putchar('1');
	case 2:
		return printf("%d\n", kind);
	case 3:
		return fputs("three\n", stdout);
	case 4:
		longjmp(top, 1);
	default:
		return 0;
	}
}

int main(int argc, char **)
{
	for (int i = 0; i < 500; i++)
		work(100000 * argc);
	if (!setjmp(top)) {
		for (int kind = 0;; kind += argc)
			sink += pick(kind);
	}
	printf("%ld\n", sink);
	return 0;
}
