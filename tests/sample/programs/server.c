// SPDX-License-Identifier: MIT
/* Something to attach to: a thread that sleeps, one that works, and on SIGUSR1 a second worker. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

static FRAME void *early(void *unused)
{
	for (;;) {
		spin(5);
		usleep(2000);
	}
	return unused;
}

static FRAME void *late(void *unused)
{
	spin(1000);
	puts("late done");
	return unused;
}

static FRAME void wait_for_order(const sigset_t *orders)
{
	int signal;

	sigwait(orders, &signal);
}

int main(void)
{
	pthread_t thread;
	sigset_t orders;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	setlinebuf(stdout);
	sigemptyset(&orders);
	sigaddset(&orders, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &orders, NULL);
	pthread_create(&thread, NULL, early, NULL);
	puts("ready");
	for (;;) {
		wait_for_order(&orders);
		pthread_create(&thread, NULL, late, NULL);
	}
}
