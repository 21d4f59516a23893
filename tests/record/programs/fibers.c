// SPDX-License-Identifier: MIT
/* Two fibers yield from inside calls; the busy one finishes on a second thread. */
#include "common.h"

#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>

#define ROUNDS 50

static ucontext_t scheduler, fibers[2];
static int (*swap)(ucontext_t *, const ucontext_t *) = swapcontext;

static KEEP void yield(int self)
{
	swap(&fibers[self], &scheduler);
	STAY();
}

static KEEP void work(void)
{
	spin_ms(2);
}

static KEEP void busy_step(void)
{
	yield(0);
	work();
	STAY();
}

static KEEP void idle_step(void)
{
	yield(1);
	STAY();
}

static KEEP void busy(void)
{
	for (int i = 0; i < ROUNDS; i++)
		busy_step();
}

static KEEP void idle(void)
{
	for (int i = 0; i < ROUNDS; i++)
		idle_step();
}

static KEEP void resume(int which)
{
	swap(&scheduler, &fibers[which]);
	STAY();
}

static KEEP void *second(void *unused)
{
	for (int i = ROUNDS / 2; i <= ROUNDS; i++)
		resume(0);
	return unused;
}

/* With an argument it switches behind percall's back, as a library of its own would. */
int main(int argc, char **argv)
{
	static char stacks[2][65536];
	pthread_t thread;

	(void)argv;
	if (argc > 1)
		swap = dlsym(dlopen("libc.so.6", RTLD_NOW), "swapcontext");
	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], i ? idle : busy, 0);
	}
	for (int i = 0; i <= ROUNDS; i++) {
		if (i < ROUNDS / 2)
			resume(0);
		resume(1);
	}
	pthread_create(&thread, NULL, second, NULL);
	pthread_join(thread, NULL);
	puts("done");
	return 0;
}
