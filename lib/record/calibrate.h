/* SPDX-License-Identifier: MIT */
/* Measures what each kind of probe costs, by running it. */
#ifndef LIB_RECORD_CALIBRATE_H
#define LIB_RECORD_CALIBRATE_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* By way and event. Way 0 costs nothing, and stands in until a thread has run a probe. */
extern struct record_cost percall_costs[RECORD_WAYS][PERCALL_MAX_EVENTS];

/* Makes @way ready for @thread's generation. The clocks must be stopped. */
void percall_calibrate(struct record_thread *thread, struct record_way *way);

/*
 * A core that has been idle may be slow during the calibration. Lowers the costs in time if it is
 * faster now. They never rise, since taking off too much eats into real work.
 */
void percall_calibrate_follow(const struct percall_plan *plan);

#pragma GCC visibility pop

#endif
