// SPDX-License-Identifier: MIT
/* Works with every signal blocked, then asks whether one is waiting. Prints the milliseconds too.
 */
#include "common.h"

#include <signal.h>

static KEEP void step(void)
{
	burn(100);
}

int main(void)
{
	double start = cpu_ms();
	sigset_t all;

	sigfillset(&all);
	for (int i = 0; i < 3000000; i++) {
		if (i == 500000)
			sigprocmask(SIG_BLOCK, &all, NULL);
		step();
	}
	printf("%d %f\n", sigtimedwait(&all, NULL, &(struct timespec){ 0 }), cpu_ms() - start);
	return 0;
}
