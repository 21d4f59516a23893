// SPDX-License-Identifier: MIT
/* calls [REPEATS]: functions with known instruction counts, to build with -finstrument-functions.
 */
#include "tools/doctor/loop.h"

#include <stdlib.h>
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

int main(int argc, char **argv)
{
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 200; i > 0; i--)
		parent();
	for (int i = 0; i < 10; i++)
		sleeper();
	return 0;
}
