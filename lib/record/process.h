/* SPDX-License-Identifier: MIT */
/* The process's hold on its segment. */
#ifndef LIB_RECORD_PROCESS_H
#define LIB_RECORD_PROCESS_H

#include "lib/record/thread.h"

/**
 * struct record_process - zeroed in a forked child, however it was made
 * @growing:	the lock for growing the segment's mapping
 * @ended:	the recorders of threads that ended in generation @ended_in; @unused, earlier ones
 * @newest:	the outermost recorder that was made last; the list only grows
 * @nr_unwatched: those of threads that end without a word, looked over when there are @reap_at
 * @rehearser:	the recorder for calibration, guarded by @calibrating
 * @parking:	see fiber.c
 */
struct record_process {
	struct segment_header *header;
	bool refused;
	int lock, growing;
	struct record_thread *ended, *unused;
	uint32_t nr_ended, ended_in;
	struct record_thread *newest;
	uint32_t nr_unwatched, reap_at;
	uint32_t recorders;
	int calibrating;
	struct record_thread *rehearser;
	struct record_parking *parking;
};

#pragma GCC visibility push(hidden)

/* NULL until the first probe. */
extern struct record_process *percall_process;

/* Set by percall_record_confined(), and kept over fork. */
extern bool percall_process_confined;

/* Maps the segment if need be. NULL if there is none to be had. Call it shielded. */
struct record_process *percall_process_open(void);

/* Tells the tool of @trouble, if the process has a segment. */
void percall_process_trouble(enum segment_trouble trouble);

/* Tells the tool that a call went uncounted; later, if there is no segment yet. */
void percall_process_lose_call(void);

/* percall_record_release(), even in a process that is about to be confined. */
unsigned int percall_process_release(void);

/* Has percall_thread_end() called when this thread ends, if it can. Call it shielded. */
bool percall_process_watch_thread(void);

/* A lock that is free when zeroed, and never held across code of the program. Take it shielded. */
void percall_process_lock(int *lock);
bool percall_process_try_lock(int *lock);
void percall_process_unlock(int *lock);

/*
 * Calls @work with signals blocked, probes silent, and errno and all registers saved, so that it
 * may use libc. Returns false without calling it if memory has run out.
 */
bool percall_shield(void (*work)(void *context), void *context);

/*
 * The same for work on behalf of a probe that records in @header. It is not done if that probe is
 * what a forked child has left of its parent's; see interrupted.c.
 */
bool percall_shield_for(const struct segment_header *header, void (*work)(void *context),
			void *context);

#pragma GCC visibility pop

#endif
