/* SPDX-License-Identifier: MIT */
/* Setting a stack's open calls aside, and taking them up again on any thread. */
#ifndef LIB_RECORD_FIBER_H
#define LIB_RECORD_FIBER_H

#include "lib/record/thread.h"

/* A call is taken to be on the stack of a frame that is less than this above it. */
#define STACK_NEAR_BYTES 12288

#pragma GCC visibility push(hidden)

/*
 * Leaves @thread with an empty stack. Returns the ticket for the one that it had, or 0. Without
 * @announced, nobody keeps that, and the stack is found again by address.
 */
uint64_t percall_fiber_park(struct record_thread *thread, bool announced);
void percall_fiber_resume(struct record_thread *thread, uint64_t ticket);

/* Switches to the parked stack whose innermost call is nearest to @sp, from @low to @high. */
bool percall_fiber_switch(struct record_thread *thread, uintptr_t sp, uintptr_t low,
			  uintptr_t high);

/* @thread's probe was left by longjmp, perhaps in the middle of one of the above. */
void percall_fiber_abandon(struct record_thread *thread);

#pragma GCC visibility pop

#endif
