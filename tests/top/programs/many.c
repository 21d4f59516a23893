// SPDX-License-Identifier: MIT
/*
 * many THREADS EACH PAUSE_US [ROUNDS]: a program with FUNCTIONS functions, given at build time.
 * Each thread calls EACH of them over and over, ten to a caller, and pauses between rounds. On
 * SIGUSR1 it prints the rounds so far and its CPU time.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef FUNCTIONS
#define FUNCTIONS 5000
#endif
#define STRIDE 16
#define GROUP 10
#define TEXT(value) #value
#define NUMBER(value) TEXT(value)

/* A compiler would take minutes over so many. These only lend their names to the hooks. */
__asm__(".text\n"
	".macro function\n"
	".balign 16\n"
	".type function_\\@, %function\n"
	"function_\\@: ret\n"
	".size function_\\@, . - function_\\@\n"
	".endm\n"
	".balign 16\n"
	"functions:\n"
	".rept " NUMBER(FUNCTIONS) "\nfunction\n.endr\n");
extern char functions[] __attribute__((visibility("hidden")));

void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

static long threads, each, pause_us, most_rounds = -1;
static _Atomic long rounds;

static __attribute__((noinline)) void call(long number, long callees)
{
	void *function = functions + number % FUNCTIONS * STRIDE;

	__cyg_profile_func_enter(function, __builtin_return_address(0));
	for (volatile long turn = 0; turn < 20 + number % 97; turn++)
		continue;
	for (long i = 1; i <= callees; i++)
		call(number + i, 0);
	__cyg_profile_func_exit(function, __builtin_return_address(0));
	__asm__ volatile("");
}

static void *work(void *first)
{
	for (long round = 0; round != most_rounds; round++, rounds++) {
		for (long i = 0; i < each; i += GROUP)
			call(*(long *)first + i, GROUP - 1);
		if (pause_us)
			usleep(pause_us);
	}
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	static long firsts[1024];
	struct timespec cpu;
	pthread_t thread;
	sigset_t wanted;
	int received;

	if (argc < 4)
		return 2;
	threads = strtol(argv[1], NULL, 10);
	each = strtol(argv[2], NULL, 10);
	pause_us = strtol(argv[3], NULL, 10);
	if (argc > 4)
		most_rounds = strtol(argv[4], NULL, 10);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wanted, NULL);
	for (long i = 0; i < threads; i++) {
		firsts[i] = i * FUNCTIONS / threads / GROUP * GROUP;
		pthread_create(&thread, NULL, work, &firsts[i]);
	}
	while (!sigwait(&wanted, &received)) {
		clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
		printf("%ld %ld.%09ld\n", rounds, (long)cpu.tv_sec, cpu.tv_nsec);
		fflush(stdout);
	}
	return 0;
}
