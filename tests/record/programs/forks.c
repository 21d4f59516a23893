// SPDX-License-Identifier: MIT
/* Calls p, then a child calls c: once by fork() inside a call, and once by a raw clone. */
#include "common.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static KEEP void p(void)
{
	STAY();
}

static KEEP void c(void)
{
	STAY();
}

static KEEP void spawn(int raw)
{
	if (raw ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork())
		return;
	if (!raw)
		spin_ms(50);
	for (int i = 0; i < 300; i++)
		c();
	_exit(0);
}

int main(void)
{
	int status = 0;

	/* Enough to start the sampler, whose pages a child does not inherit. */
	for (int i = 0; i < 1000000; i++)
		p();
	for (int raw = 0; raw < 2; raw++) {
		spawn(raw);
		wait(&status);
		printf("%d\n", status);
	}
	return 0;
}
