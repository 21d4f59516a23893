/* SPDX-License-Identifier: MIT */
/* Sampling on timer signals, where perf is denied. Each call returns 0 or more, or -errno. */
#ifndef LIB_SAMPLE_TIMER_H
#define LIB_SAMPLE_TIMER_H

#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "lib/link/link.h"

/*
 * glibc keeps this signal for cancelling threads, so a program can neither block it, catch it nor
 * wait for it. Its own uses are told from ours by their si_code.
 */
#define PERCALL_SAMPLE_SIGNAL 32

#define PERCALL_ARM_AT_ONCE 6

#define PERCALL_RING_NAME "percall-samples"

enum {
	PERCALL_LINK_SAMPLE_PLAN = PERCALL_LINK_SAMPLE, /* answered with the timer's period, or 0 */
	PERCALL_LINK_SAMPLE_RING,			/* carries the ring's descriptor */
	PERCALL_LINK_SAMPLE_FLUSH,			/* the process is about to end */
};

/* Starts afresh, with no thread armed. Returns a new ring's descriptor, for the caller to close. */
int percall_sample_start(uint64_t period_ns);

/* Starts a timer on the CPU time of each of these threads that is not 0. */
int percall_sample_arm(int tid1, int tid2, int tid3, int tid4, int tid5, int tid6);

/* Ends sampling for good, before a seccomp filter. Returns whether there was any. */
bool percall_sample_stop(void);
bool percall_sample_stopped(void);

/*
 * For a tool that has set the ring's @stop: deletes the timers, so that no signal comes and no
 * system call is made from then on. Returns 0, or -EBUSY if it should be tried again.
 */
int percall_sample_release(void);

/* Whether this thread's alternate stack, now or to come, may be too small for a sample on top. */
bool percall_sample_cramped(void);

/* Installs the handler again, after glibc has put its own in that place. */
int percall_sample_claim(void);

/* Gives the signal back to the program, unless some timer is left. */
void percall_sample_unclaim(void);

/* Every timer that sends the signal is made and deleted by these, which keep count. */
int percall_sample_timer_create(clockid_t clock, struct sigevent *event, int *timer);
void percall_sample_timer_delete(int timer);
unsigned int percall_sample_timers(void);

/*
 * For another user of the signal: @listener gets the context of each one whose timer has @listener
 * as its sival_ptr. NULL, before this code is unloaded, has them ignored.
 */
int percall_sample_listen(void (*listener)(const void *context));

#endif
