// SPDX-License-Identifier: MIT
/* For each number on stdin, handles that many requests and prints "done". */
#include <percall.h>
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned long sink;

static void spin(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink += i;
}

static void handle(void)
{
	PERCALL_SCOPE("handle");

	spin(20000);
	PERCALL_BEGIN("a \"quoted\\\" name\nup 1");
	spin(2000);
	PERCALL_END();
}

int main(void)
{
	char line[32];

	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		for (long count = strtol(line, NULL, 10); count > 0; count--)
			handle();
		puts("done");
	}
	return 0;
}
