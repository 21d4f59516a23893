// SPDX-License-Identifier: MIT
/*
 * Takes backtraces from a timer's handler, and says how many did not lead back to main().
 * With a number, the handler is installed behind percall's back, until so many were in trampolines.
 */
#include "unseen.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
#define MAX_FRAMES 48
#define TRACES 5000

static int wanted; /* in trampolines */
static volatile int armed, traces, broken, in_trampolines;
static void *volatile in_main;
static const char *volatile text = "text";

static KEEP int leaf(int x)
{
	return x * 5 + broken;
}

static int (*volatile pointer)(int) = leaf;

static KEEP int jumper(int x)
{
	return x & 1 ? leaf(x + 1) : pointer(x);
}

static KEEP int early_call(int x)
{
	return jumper(x) / 3;
}

static KEEP size_t to_libc(const char *string)
{
	return strlen(string);
}

static KEEP int to_other_libc(const char *string)
{
	return strverscmp(string, string + 1);
}

/* Where setting a timer is slow, a short one fires before the program is back in its own code. */
static void arm(void)
{
	armed = 1;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 + traces % 200 }, NULL);
}

static void on_alarm(int number, siginfo_t *info, void *interrupted)
{
	void *pc = (void *)((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP];
	struct dl_find_object object;
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	while (count && frames[count - 1] != in_main)
		count--;
	broken += !count || number != info->si_signo;
	in_trampolines += !!_dl_find_object(pc, &object);
	traces++;
	armed = 0;
}

static KEEP int caller(void)
{
	unsigned int x = 0;

	in_main = __builtin_return_address(0);
	while (traces < TRACES || (in_trampolines < wanted && traces < 100 * TRACES)) {
		if (!armed)
			arm();
		x += early_call(x % 1000) + to_libc(text) + strlen(text) + to_other_libc(text);
	}
	return x;
}

static void install_unseen(void)
{
	void *action[4];

	unseen_sigaction(SIGALRM, NULL, action);
	action[0] = on_alarm;
	unseen_sigaction(SIGALRM, action, NULL);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO };
	void *frames[MAX_FRAMES];

	backtrace(frames, MAX_FRAMES);
	wanted = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	sigaction(SIGALRM, &action, NULL);
	if (wanted)
		install_unseen();
	text += caller() == -1;
	printf("%d broken %d in trampolines\n", broken, in_trampolines);
	return 0;
}
