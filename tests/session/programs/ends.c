// SPDX-License-Identifier: MIT
/* ends HOW: makes 1000 calls, then ends in that way. */
#include "work.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

WORK(work)
WORK(later)

static __attribute__((noinline)) void overflow(void)
{
	volatile char frame[64];

	frame[0] = 1;
	if (sink + 1)
		overflow();
	sink += frame[0];
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";

	REPEAT(1000, work);
	if (!strcmp(how, "segv"))
		*(volatile int *)(sink & 8) = 1;
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "term"))
		raise(SIGTERM);
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "_exit"))
		_exit(7);
	if (!strcmp(how, "overflow"))
		overflow();

	/* Waits for a file called "go", and then shows that it can still do everything. */
	if (!strcmp(how, "wait")) {
		printf("%d\n", getpid());
		fflush(stdout);
		while (access("go", F_OK))
			usleep(10000);
		REPEAT(500, later);
		if (system("./ends") == 0)
			puts("went on");
	}
	return 0;
}
