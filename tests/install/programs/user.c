// SPDX-License-Identifier: MIT
/* Uses the installed headers and library: reads a counter, and marks 1000 steps. */
#include <percall.h>
#include <stdio.h>

int main(void)
{
	struct percall_set *set;
	uint64_t ticks[1];

	if (percall_open(&set, "ticks"))
		return 1;
	for (int i = 0; i < 1000; i++) {
		PERCALL_SCOPE("step");
		if (PERCALL_READ(set, ticks))
			return 1;
	}
	puts(percall_source(set));
	percall_close(set);
	return 0;
}
