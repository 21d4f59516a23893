// SPDX-License-Identifier: MIT
/*
 * A server that is mostly idle. One call in 25 of lookup() takes 100 times as long as the rest.
 * While the file "slow" exists, render() takes 50 times as long. While "rest" exists, it
 * keeps making the folder "resting", and serves one request for each file "step", which it deletes.
 * It ends once "stop" exists.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN __attribute__((noinline, aligned(16)))

static inline __attribute__((always_inline, no_instrument_function)) void spin(long turns)
{
	for (volatile long turn = 0; turn < turns; turn++)
		continue;
}

static OWN void parse(void)
{
	spin(300000);
}

static OWN void lookup(long request)
{
	spin(request % 25 ? 25000 : 2500000);
}

static OWN void render(int slow)
{
	spin(slow ? 1000000 : 20000);
}

int main(void)
{
	long request = 0;

	puts("\033[2J\033[31mlistening\033[m");
	fflush(stdout);
	for (; access("stop", F_OK); request++) {
		while (!access("rest", F_OK) && unlink("step")) {
			mkdir("resting", 0700);
			usleep(2000);
		}
		parse();
		lookup(request);
		render(!access("slow", F_OK));
		usleep(2000);
	}
	fprintf(stderr, "served %ld\n", request);
	return 3;
}
