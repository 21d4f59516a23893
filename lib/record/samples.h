/* SPDX-License-Identifier: MIT */
/* Charging samples to the open calls. The clocks are stopped meanwhile. */
#ifndef LIB_RECORD_SAMPLES_H
#define LIB_RECORD_SAMPLES_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* Defined by the linker. Weak, since a program may link no probe at all. */
extern const char __start_percall_probes[] __attribute__((weak));
extern const char __stop_percall_probes[] __attribute__((weak));

/* Takes the samples from the @passed ticks that have just been charged. */
void percall_samples_take(struct record_thread *thread, uint64_t passed);

/* Drops those that came while the recorder itself was at work. */
void percall_samples_discard(struct record_thread *thread);

#pragma GCC visibility pop

/*
 * While a probe runs, the CPU gets on with some of the program's own work. On the programs of
 * tests/bench/bench_programs.sh that is up to an eighth of the probes' @ticks, and typically a
 * twelfth.
 */
static inline uint64_t samples_hidden_work(uint64_t ticks)
{
	return ticks / 12;
}

/* A call this long is sure to hold a sample, and far longer than the wait for a timed call. */
static inline int64_t samples_stall_ticks(const struct record_thread *thread)
{
	uint64_t period = thread->sampler.period, least = thread->counters->plan->tick_hz / 2048;

	if (!period)
		return INT64_MAX;
	return period + period / 4 > least ? period + period / 4 : least;
}

#endif
