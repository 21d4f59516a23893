/* SPDX-License-Identifier: MIT */
/* The process's hold on its segment. */
#ifndef LIB_RECORD_PROCESS_H
#define LIB_RECORD_PROCESS_H

#include "lib/record/thread.h"

/**
 * struct record_process - zeroed in a forked child, however it was made
 * @growing:	the lock for growing the segment's mapping
 * @ended:	the recorders of threads that ended in generation @ended_in; @unused, earlier ones
 * @unwatched:	those of threads that will end without a word, looked over when there are @reap_at
 * @rehearser:	the recorder for calibration, guarded by @calibrating
 * @parking:	see fiber.c
 */
struct record_process {
	struct segment_header *header;
	bool refused;
	bool lock, growing;
	struct record_thread *ended, *unused;
	uint32_t nr_ended, ended_in;
	struct record_thread *unwatched;
	uint32_t nr_unwatched, reap_at;
	uint32_t recorders;
	bool calibrating;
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

/* Has percall_thread_end() called when this thread ends, if it can. Call it shielded. */
bool percall_process_watch_thread(void);

/* A spin lock, never held across code of the program. Take it shielded. */
void percall_process_lock(bool *lock);
void percall_process_unlock(bool *lock);

/*
 * Calls @work with signals blocked, probes silent, and errno and all registers saved, so that it
 * may use libc. Returns false without calling it if memory has run out.
 */
bool percall_shield(void (*work)(void *context), void *context);

#pragma GCC visibility pop

/* Whether @header is this process's segment, and not what a forked child has left of its parent's. */
static inline bool percall_process_owns(const struct segment_header *header)
{
	return percall_process->header == header;
}

#endif
