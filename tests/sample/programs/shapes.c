// SPDX-License-Identifier: MIT
/* shapes NAME MS: spends MS of CPU time under a stack of a known shape. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

static double ms;

static FRAME void leaf(double share)
{
	spin(ms * share);
	wait_for_tool();
}

static FRAME void heavy(void)
{
	leaf(0.75);
}

static FRAME void light(void)
{
	leaf(0.25);
}

static FRAME void split(void)
{
	heavy();
	light();
}

static FRAME void aligned(void)
{
	_Alignas(256) char block[512];
	char *more = alloca(ms);

	__asm__ volatile("" : : "r"(block), "r"(more) : "memory");
	leaf(1);
}

static FRAME int compare(const void *a, const void *b)
{
	leaf(1);
	return a < b;
}

static FRAME void callback(void)
{
	int pair[2] = {};

	qsort(pair, 2, sizeof(*pair), compare);
}

static FRAME void handler(int signal)
{
	(void)signal;
	leaf(1);
}

static FRAME void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

static FRAME void elsewhere(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

static FRAME void vdso(void)
{
	struct timespec now;

	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

static FRAME void descend(int depth)
{
	char block[200];

	__asm__ volatile("" : : "r"(block) : "memory");
	if (depth)
		descend(depth - 1);
	else
		leaf(1);
}

/* 45 KiB: far past the 8 KiB that perf copies by default. */
static FRAME void tall(void)
{
	descend(200);
}

/* 2 MiB: far past what the kernel can copy. */
static FRAME void deep(void)
{
	descend(10000);
}

/* Its frame has pages that were never touched, where the kernel's copy stops. */
static FRAME void hollow(void)
{
	char block[40000];

	__asm__ volatile("" : : "r"(block) : "memory");
	leaf(1);
}

static FRAME void pong(int depth);

static FRAME void ping(int depth)
{
	if (depth)
		pong(depth - 1);
	else
		leaf(0.01);
}

static FRAME void pong(int depth)
{
	ping(depth);
}

static FRAME void mutual(void)
{
	for (int depth = 1; depth <= 100; depth++)
		ping(depth);
}

static FRAME void fiber_body(void)
{
	leaf(1);
}

static FRAME void fiber(void)
{
	static ucontext_t outside, inside;
	static char stack[1 << 16];

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inside.uc_link = &outside;
	makecontext(&inside, fiber_body, 0);
	swapcontext(&outside, &inside);
}

static FRAME void *worker(void *work)
{
	pthread_setname_np(pthread_self(), "worker");
	((void (*)(double))work)(ms / 2);
	return NULL;
}

/* The threads have every signal blocked, as a server's often do. */
static FRAME void threads(void)
{
	void *work = dlsym(dlopen("./libwork.so", RTLD_NOW), "work");
	pthread_t pair[2];
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&pair[i], NULL, worker, work);
	for (int i = 0; i < 2; i++)
		pthread_join(pair[i], NULL);
}

static FRAME void reloaded(void)
{
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(i ? "./libother.so" : "./libwork.so", RTLD_NOW);

		((void (*)(double))dlsym(library, "work"))(ms / 2);
		wait_for_tool();
		dlclose(library);
	}
}

static FRAME void forked(void)
{
	if (!fork()) {
		light();
		_exit(0);
	}
	heavy();
	wait(NULL);
}

static FRAME void syscalls(void)
{
	FOR_CPU_MS(ms)
	{
		for (int i = 0; i < 1000; i++)
			getppid();
	}
}

static FRAME void touch(int pages)
{
	size_t size = (size_t)pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	munmap(memory, size);
}

static FRAME void faults(void)
{
	for (int i = 0; i < 200; i++)
		touch(1000);
	leaf(1);
}

static FRAME void long_nap(void)
{
	usleep(ms * 30);
}

static FRAME void short_nap(void)
{
	usleep(ms * 10);
}

static FRAME void naps(void)
{
	for (int i = 0; i < 25; i++) {
		long_nap();
		short_nap();
	}
}

static FRAME void *brief(void *unused)
{
	spin(4);
	return unused;
}

static FRAME void churn(void)
{
	for (int i = 0; i < ms / 4; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, brief, NULL);
		pthread_join(thread, NULL);
	}
}

#define SHAPE(name) { #name, name }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = { SHAPE(split),	SHAPE(aligned),	 SHAPE(callback), SHAPE(interrupted),
		       SHAPE(vdso),	SHAPE(tall),	 SHAPE(deep),	  SHAPE(mutual),
		       SHAPE(fiber),	SHAPE(threads),	 SHAPE(reloaded), SHAPE(forked),
		       SHAPE(syscalls), SHAPE(faults),	 SHAPE(naps),	  SHAPE(churn),
		       SHAPE(hollow),	SHAPE(elsewhere) };

	for (size_t i = 0; argc == 3 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		ms = strtod(argv[2], NULL);
		shapes[i].run();
		return 0;
	}
	return 2;
}
