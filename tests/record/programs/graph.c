// SPDX-License-Identifier: MIT
/* graph SEED CALLS: walks a random call graph with recursion and longjmp, and prints "CALLER CALLEE
 * COUNT" as it counted them itself. */
#include "common.h"

#include <setjmp.h>

#define FUNCTIONS 12
#define DEEPEST 40

static long edges[FUNCTIONS + 1][FUNCTIONS], left;
static unsigned long state;
static jmp_buf *catcher;
static void (*functions[FUNCTIONS])(int depth);

INLINE unsigned int pick(unsigned int below)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % below;
}

INLINE void call_some(int self, int depth)
{
	for (unsigned int n = pick(3) + !depth; n && left > 0 && depth < DEEPEST; n--) {
		unsigned int callee = pick(FUNCTIONS);

		left--;
		edges[self][callee]++;
		functions[callee](depth + 1);
		STAY();
	}
	if (depth && !pick(200))
		longjmp(*catcher, 1);
}

/* Each has a frame of another size. */
#define FUNCTION(n)                                                \
	static KEEP void f##n(int depth)                           \
	{                                                          \
		char room[1 + (n) * (n) * (n) * 12];               \
                                                                   \
		__asm__ __volatile__("" : : "r"(room) : "memory"); \
		call_some(n, depth);                               \
	}

FUNCTION(1);
FUNCTION(2);
FUNCTION(3);
FUNCTION(4);
FUNCTION(5);
FUNCTION(6);
FUNCTION(7);
FUNCTION(8);
FUNCTION(9);
FUNCTION(10);
FUNCTION(11);

static KEEP void f0(int depth)
{
	jmp_buf here, *outer = catcher;

	catcher = &here;
	if (!setjmp(here))
		call_some(0, depth);
	catcher = outer;
}

static void (*functions[FUNCTIONS])(int) = { f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11 };

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	state = strtoul(argv[1], NULL, 10);
	left = strtol(argv[2], NULL, 10);
	while (left > 0) {
		edges[FUNCTIONS][0]++;
		f0(0);
	}
	printf("main f0 %ld\n", edges[FUNCTIONS][0]);
	for (int from = 0; from < FUNCTIONS; from++)
		for (int to = 0; to < FUNCTIONS; to++)
			if (edges[from][to])
				printf("f%d f%d %ld\n", from, to, edges[from][to]);
	return 0;
}
