// SPDX-License-Identifier: MIT
/*
 * Runs the functions that weave.c prints. With no argument it prints a checksum, and their counts
 * if they keep any. With one, three threads check that sum over and over under a hail of signals,
 * and each line of input is answered once all have done so again.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define THREADS 3

extern void *const functions[];
extern const long nr_functions, counts[];

static unsigned long expected;
static atomic_long rounds[THREADS];

static __attribute__((noinline)) unsigned long call(void *function, unsigned long value)
{
	unsigned long result = value * 3, third = value * 5;

	__asm__ __volatile__("xor %%r8d, %%r8d; sub $128, %%rsp; call *%%rsi; add $128, %%rsp"
			     : "+a"(result), "+D"(value), "+d"(third), "+S"(function)
			     :
			     : "rcx", "r8", "r9", "r10", "r11", "memory", "cc");
	return result;
}

static unsigned long run_all(void)
{
	unsigned long sum = 0;

	for (long i = 0; i < nr_functions; i++) {
		for (unsigned long value = 0; value < 12; value++)
			sum = sum * 31 + call(functions[i], (value + i) * 0x9e3779b97f4a7c15 >> 20);
	}
	return sum;
}

/* Sleeping here keeps the interrupted place in a signal frame for much of the time. */
static void linger(int signal)
{
	usleep(signal * 30); /* NOLINT(bugprone-signal-handler): it is one system call */
}

static void *check(void *counter)
{
	while (run_all() == expected)
		++*(atomic_long *)counter;
	puts("wrong");
	exit(1);
}

static void serve(void)
{
	const struct itimerval often = { { 0, 1000 }, { 0, 1000 } };
	pthread_t thread;
	sigset_t alarm;

	signal(SIGALRM, linger);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread, NULL, check, &rounds[i]);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	while (getchar() != EOF) {
		for (int i = 0; i < THREADS; i++) {
			for (long goal = rounds[i] + 2; rounds[i] < goal;)
				usleep(500);
		}
		puts("right");
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	expected = run_all();
	if (argv[argc - 1] != argv[0]) {
		serve();
		_exit(0);
	}
	printf("sum %lx\n", expected);
	for (long i = 0; i < nr_functions && counts[0]; i++)
		printf("f%ld %ld\n", i, counts[i]);
	return 0;
}
