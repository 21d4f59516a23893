/* SPDX-License-Identifier: MIT */
/* Which calls "auto" times. */
#ifndef LIB_RECORD_POLICY_H
#define LIB_RECORD_POLICY_H

#include "lib/record/thread.h"

#define REVIEW_HZ 20

#pragma GCC visibility push(hidden)

void percall_policy_start(struct record_thread *thread);
/* The thread switches stacks for the first time. Those may be too small for a timer's signal. */
void percall_policy_note_fibers(struct record_thread *thread);

void percall_policy_stop(struct record_thread *thread);

/* Switches between timing every call and timing a subset. The clocks must be stopped. */
void percall_policy_set_sampling(struct record_thread *thread, bool sampling);

uint64_t percall_policy_random(struct record_thread *thread);

/* Chooses the next call of @node to time. Its calls have lately taken @recent ticks. */
void percall_policy_draw(struct record_thread *thread, struct segment_node *node, uint32_t recent);

/* Takes note of a timed call of @net ticks. */
void percall_policy_learn(struct record_thread *thread, const struct record_frame *frame,
			  int64_t net);

/* A call's @net ticks, with its @inner_calls taken off at the cost that samples have shown. */
int64_t percall_policy_correct(struct record_thread *thread, struct segment_function *function,
			       int64_t net, uint64_t inner_calls, uint64_t weight);

/* Every half millisecond of the thread's time, and REVIEW_HZ times in a second of it. */
void percall_policy_pace(struct record_thread *thread);
void percall_policy_review(struct record_thread *thread);

#pragma GCC visibility pop

#endif
