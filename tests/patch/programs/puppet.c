// SPDX-License-Identifier: MIT
/* Does what its arguments say, in order. Any call that fails or is interrupted ends it. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096UL
#define JUMP 0xe9

static volatile unsigned long total;
static void *plugin;

static __attribute__((noipa)) void work(void)
{
	total = total * 3 + 1;
}

/* It is called too often for any budget, and calls a library function that is not. */
static __attribute__((noipa)) void hot(long round)
{
	if (round % 100000 == 0)
		total += !getppid();
}

/* Any stop of this thread that percall does not hide makes this fail with EINTR. */
static void nap(void)
{
	static int epoll = -1;

	if (epoll < 0)
		epoll = epoll_create1(0);
	if (epoll_wait(epoll, &(struct epoll_event){}, 1, 20))
		err(1, "epoll_wait");
}

/* percall leaves a function alone if it can tell that the program reads it. */
static __attribute__((noipa)) void await_probe(const volatile unsigned char *function, int present)
{
	while ((function[function[0] == 0xf3 ? 4 : 0] == JUMP) != present)
		nap();
}

/* With no help from libc, so that percall is not told. */
static void drop_code(void)
{
	uintptr_t start = (uintptr_t)work & -PAGE;
	long result = SYS_madvise;

	__asm__ __volatile__("syscall"
			     : "+a"(result)
			     : "D"(start), "S"(PAGE), "d"((long)MADV_DONTNEED)
			     : "rcx", "r11", "memory");
	if (result)
		errx(1, "madvise: %ld", result);
}

static void load(const char *path)
{
	plugin = dlopen(path, RTLD_NOW);
	if (!plugin)
		errx(1, "%s", dlerror());
}

static __attribute__((noipa)) void unprotect(void *code)
{
	if (mprotect((void *)((uintptr_t)code & -PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
		err(1, "mprotect");
}

static void obey_with_value(const char *order, const char *value)
{
	long count = strtol(value, NULL, 10);

	if (!strcmp(order, "work"))
		while (count--)
			work();
	else if (!strcmp(order, "hot"))
		while (count--)
			hot(count + 1);
	else if (!strcmp(order, "load"))
		load(value);
	else if (!strcmp(order, "run"))
		((int (*)(int))dlsym(plugin, "run"))((int)count);
	else if (!strcmp(order, "touch"))
		close(creat(value, 0666));
	else if (!strcmp(order, "await"))
		while (access(value, F_OK))
			nap();
}

/* A child goes on with the rest, and its parent passes on how it ended. */
static void go_on_in_child(void)
{
	int status;

	if (fork())
		_exit(wait(&status) < 0 || status);
}

static void *obey(void *orders)
{
	for (char **order = orders; *order; order++) {
		char *value = strchr(*order, '=');
		pthread_t thread;

		if (value) {
			*value = '\0';
			obey_with_value(*order, value + 1);
		} else if (!strcmp(*order, "unload")) {
			dlclose(plugin);
		} else if (!strcmp(*order, "await-probe")) {
			await_probe((void *)work, 1);
		} else if (!strcmp(*order, "await-restored")) {
			await_probe((void *)work, 0);
		} else if (!strcmp(*order, "await-plugin")) {
			await_probe(dlsym(plugin, "run"), 1);
		} else if (!strcmp(*order, "drop")) {
			drop_code();
		} else if (!strcmp(*order, "drop-by-libc")) {
			madvise((void *)((uintptr_t)work & -PAGE), PAGE, MADV_DONTNEED);
		} else if (!strcmp(*order, "unprotect")) {
			unprotect((void *)work);
		} else if (!strcmp(*order, "undumpable")) {
			prctl(PR_SET_DUMPABLE, 0);
		} else if (!strcmp(*order, "traceable")) {
			prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		} else if (!strcmp(*order, "fork")) {
			go_on_in_child();
		} else if (!strcmp(*order, "leave-main")) {
			pthread_create(&thread, NULL, obey, order + 1);
			syscall(SYS_exit, 0);
		} else {
			errx(1, "unknown order %s", *order);
		}
	}
	puts("done");
	exit(0);
}

int main(int argc, char **argv)
{
	alarm(120);
	obey(argv + !!argc);
}
