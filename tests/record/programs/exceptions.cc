// SPDX-License-Identifier: MIT
/* Throws through calls, rethrows, and throws from the constructor of a local static. */
#include "common.h"

static KEEP void thrower(int value)
{
	if (value)
		throw value;
}

static KEEP void f(int value)
{
	try {
		thrower(value);
	} catch (...) {
		throw;
	}
}

struct Once {
	KEEP explicit Once(int value)
	{
		thrower(value);
		STAY();
	}
};

static KEEP void make(int value)
{
	static Once once(value);
}

static KEEP void after()
{
	char room[5000];

	__asm__ __volatile__("" : : "r"(room) : "memory");
}

int main() // NOLINT(bugprone-exception-escape): each throw is caught
{
	int sum = 0;

	for (int i = 1; i <= 500; i++) {
		try {
			f(i);
		} catch (int value) {
			sum += value;
		}
		try {
			make(i < 500);
		} catch (int value) {
			sum += value;
		}
		after();
	}
	printf("%d\n", sum);
	return 0;
}
