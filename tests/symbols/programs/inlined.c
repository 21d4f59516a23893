// SPDX-License-Identifier: MIT
/* Spends its time in a function that is inlined twice over. Built once with each PART from 0 to 1.
 */
#include "inlined.h"

#if PART
struct some_type {
	int member;
} unused;

volatile long sink;

int main(int argc, char **)
{
	for (int i = 0; i < 300; i++)
		entry(200000 * argc);
	middle(argc);
	return 0;
}
#else
__attribute__((noinline)) static void outer(int steps)
{
	middle(steps);
	sink++;
}

void entry(int steps)
{
	outer(steps);
	innermost(steps & 1);
}
#endif
