// SPDX-License-Identifier: MIT
/*
 * Reaches other modules in every way that a linker has a stub for. With -DLIBRARY, it is the
 * library. Given an argument, it makes its calls once for each line of input, so that a tool can
 * attach before the loader has bound them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

int in_library(int x);
int pointed_at(int x);

#ifdef LIBRARY
int in_library(int x)
{
	return x * 5 + 1;
}

int pointed_at(int x)
{
	return x * 7 + 2;
}
#else
static volatile int sink;
static int (*volatile pointer)(int);

static int chosen(int x)
{
	return x + sink;
}

static int (*choose(void))(int)
{
	return chosen;
}

int indirect(int x) __attribute__((ifunc("choose")));

static KEEP int jumps_to_libc(const char *text)
{
	return strverscmp(text, "7");
}

static KEEP int jumps_to_library(int x)
{
	return in_library(x + sink);
}

static KEEP int jumps_by_pointer(int x)
{
	return pointer(x + sink);
}

static KEEP void work(const char *text)
{
	long sum = 0;

	/* Without -fpie, this is the address of a stub. */
	pointer = pointed_at;
	for (int i = 0; i < 100; i++)
		sum += jumps_to_library(i) + jumps_by_pointer(i) + indirect(i) + in_library(i) +
		       !jumps_to_libc(text) + (long)strspn(text, text + (i & 1));
	printf("%ld\n", sum);
}

int main(int argc, char **argv)
{
	char letter;

	if (argc == 1)
		work(argv[0]);
	while (argc > 1 && write(1, "ready\n", 6) == 6 && read(0, &letter, 1) == 1)
		work(argv[0]);
	return 0;
}
#endif
