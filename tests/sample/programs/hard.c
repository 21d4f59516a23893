// SPDX-License-Identifier: MIT
/* hard NAME: things that sampling by signals has broken in other profilers. Prints what it saw. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define ALTERNATE_SIZE 8192 /* SIGSTKSZ, in programs built before it became a variable */

static volatile sig_atomic_t handled, stop;

static FRAME void before_exec(void)
{
	spin(6);
}

static void exec_self(char **argv)
{
	long left = argv[2] ? strtol(argv[2], NULL, 10) : 100;
	char number[24];

	before_exec();
	snprintf(number, sizeof(number), "%ld", left - 1);
	if (left > 1)
		execl(argv[0], argv[0], argv[1], number, NULL);
	printf("%ld left\n", left - 1);
}

static FRAME void *busy(void *unused)
{
	while (!stop) {
		spin(1);
		pthread_testcancel();
	}
	return unused;
}

static void poll_beside_busy(void)
{
	int interrupted = 0;
	pthread_t thread;

	pthread_create(&thread, NULL, busy, NULL);
	for (int i = 0; i < 300; i++) {
		spin(0.5);
		interrupted += poll(NULL, 0, 1) < 0;
	}
	stop = 1;
	pthread_join(thread, NULL);
	printf("interrupted %d times\n", interrupted);
}

static void large_fork(void)
{
	const size_t size = 1 << 30;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int status;

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		memory[at] = 7;
	if (!fork())
		_exit(memory[size / 2]);
	wait(&status);
	printf("child gave %d\n", WEXITSTATUS(status));
}

static FRAME void on_alarm(int signal)
{
	volatile char room[1024];

	for (int i = 0; i < 50000; i++)
		room[i % sizeof(room)] = signal;
	handled++;
}

static void alternate_stack(void)
{
	size_t guard = getpagesize(), size = ALTERNATE_SIZE;
	const struct sigaction action = { .sa_handler = on_alarm,
					  .sa_flags = SA_ONSTACK | SA_RESTART };
	char *memory;

	if (sysconf(_SC_MINSIGSTKSZ) + 2048 > (long)size)
		size = sysconf(_SC_MINSIGSTKSZ) + 2048;
	memory = mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	mprotect(memory, guard, PROT_NONE);
	sigaltstack(&(stack_t){ .ss_sp = memory + guard, .ss_size = size }, NULL);
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 300 }, { 0, 300 } }, NULL);
	while (handled < 2000)
		spin(1);
	puts("no overflow");
}

static FRAME void after_cancel(void)
{
	spin(300);
}

static void cancel(void)
{
	pthread_t thread;
	void *result;

	for (int i = 0; i < 2; i++) {
		pthread_create(&thread, NULL, busy, NULL);
		spin(20);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
	}
	after_cancel();
}

/* Every signal is caught, then waited for; none may come. */
static void count_signal(int signal)
{
	(void)signal;
	handled++;
}

static void own_signals(void)
{
	sigset_t all;

	for (int number = 1; number < NSIG; number++)
		signal(number, count_signal);
	spin(150);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	spin(150);
	printf("%d caught, %d pending\n", handled, sigtimedwait(&all, NULL, &(struct timespec){}));
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (!strcmp(name, "exec"))
		exec_self(argv);
	else if (!strcmp(name, "poll"))
		poll_beside_busy();
	else if (!strcmp(name, "fork"))
		large_fork();
	else if (!strcmp(name, "altstack"))
		alternate_stack();
	else if (!strcmp(name, "cancel"))
		cancel();
	else if (!strcmp(name, "signals"))
		own_signals();
	return 3;
}
