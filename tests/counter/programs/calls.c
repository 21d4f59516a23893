// SPDX-License-Identifier: MIT
/* calls [REPEATS]: functions with known instruction counts, for -finstrument-functions. */
#include "tools/doctor/loop.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline)) void

/* The same as the next three but for their loops, so it shows what else a function costs. */
FUNCTION of_2(void)
{
	known_loop(1);
}

FUNCTION of_100(void)
{
	known_loop(50);
}

FUNCTION of_2000(void)
{
	known_loop(1000);
}

FUNCTION of_100000(void)
{
	known_loop(50000);
}

FUNCTION parent(void)
{
	of_2();
	of_100();
	of_2000();
	known_loop(5000);
	of_100000();
}

FUNCTION sleeper(void)
{
	usleep(2000);
}

FUNCTION once(void)
{
	known_loop(500);
}

/* Every other call takes a page fault. */
FUNCTION toucher(volatile char *pages, int call)
{
	pages[call / 2 * 4096] = 1;
}

int main(int argc, char **argv)
{
	char *pages = mmap(NULL, 20 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	once();
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 200; i > 0; i--)
		parent();
	for (int i = 0; i < 10; i++)
		sleeper();
	for (int i = 0; i < 40; i++)
		toucher(pages, i);
	return 0;
}
