/* SPDX-License-Identifier: MIT */
/*
 * Where "auto" gets its samples. A sample only changes a word that the probes watch. No probe can
 * have run between it and the probe that notices, so the open calls are those that it was taken in:
 * it needs no stack walk, and with perf no signal either.
 */
#ifndef LIB_RECORD_SAMPLER_H
#define LIB_RECORD_SAMPLER_H

#include "lib/record/thread.h"

/* A sample of ticks has @event 0. One of a hardware event stands for @count of them. */
struct record_sample {
	uintptr_t address;
	uint64_t count;
	unsigned int event;
};

#pragma GCC visibility push(hidden)

/* Starts or restarts the sampler, at about @hz where that is possible. Only a thread that times a
 * subset has its switches reported too, or falls back on a timer signal. */
void percall_sampler_start(struct record_thread *thread, unsigned int hz);

/* Call it shielded. */
void percall_sampler_stop(struct record_thread *thread);

/* Whether it should be restarted: the rate differs, or its signal needs looking after. */
bool percall_sampler_outdated(struct record_thread *thread, unsigned int hz);

/* The ticks that one sample takes from the program. The clocks must be stopped. */
uint64_t percall_sampler_cost(struct record_thread *thread);

/* Points the probes at the word to watch, and sets what they take for calm. */
void percall_sampler_watch(struct record_thread *thread);

/* Takes the next sample. Returns false when there is none left; all is calm then. */
bool percall_sampler_next(struct record_thread *thread, struct record_sample *sample);

#pragma GCC visibility pop

#endif
