// SPDX-License-Identifier: MIT
/* Ordinary C whose counts are known, for every compiler and option to make its own shapes of. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static volatile int sink;

static KEEP void empty(void)
{
	__asm__ __volatile__("");
}

static KEEP int leaf(int x)
{
	return x * 3 + sink;
}

static KEEP __attribute__((cold)) void complain(int x)
{
	sink += x & 1;
}

static KEEP int rarely(int x)
{
	if (x % 100 == 99) {
		complain(x);
		return leaf(x) - leaf(x + 1);
	}
	return x;
}

static KEEP int choose(int x)
{
	switch (x % 8) {
	case 0:
		return leaf(x);
	case 1:
		return 7;
	case 2:
		sink++;
		return x;
	case 3:
		return x * x;
	case 4:
		sink--;
		return 0;
	case 5:
		return sink / 3;
	default:
		return -x;
	}
}

static KEEP int interpret(const unsigned char *code)
{
	static const void *const steps[] = { &&stop, &&add, &&twice };
	int value = sink;

	goto *steps[*code++];
add:
	value++;
	goto *steps[*code++];
twice:
	value *= 2;
	goto *steps[*code++];
stop:
	return value;
}

static KEEP int pointed_at(int x)
{
	return x + sink;
}

static int (*volatile pointer)(int) = pointed_at;

static KEEP int through_pointer(int x)
{
	return pointer(x + 1);
}

static KEEP void release(void *block)
{
	free(block);
}

int main(int argc, char **argv)
{
	static unsigned char code[] = { 1, 2, 1, 2, 0 };
	char *volatile name = argv[argc - 1];
	long sum = 0;

	for (int i = 0; i < 1000; i++) {
		char *volatile copy = strdup(name);

		empty();
		sum += rarely(i) + choose(i) + interpret(code + i % 3) + through_pointer(i);
		release(copy);
	}
	printf("%ld\n", sum);
	return 0;
}
