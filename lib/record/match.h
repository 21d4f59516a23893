/* SPDX-License-Identifier: MIT */
/* Works out, from a probe's stack address, which stack it is on and which calls are still open. */
#ifndef LIB_RECORD_MATCH_H
#define LIB_RECORD_MATCH_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* Leaves the caller of this new call on top. Returns whether the distance to it will recur. */
bool percall_match_enter(struct record_thread *thread, const struct record_way *way, uintptr_t key,
			 uintptr_t sp, uintptr_t probe, uintptr_t caller);

/* Lets the inline probes take a call of @node at @sp from the frame on top. */
void percall_match_learn(struct record_thread *thread, struct segment_node *node, uintptr_t sp);

/* Closes the calls below @sp, on whichever stack that is. */
void percall_match_unwind(struct record_thread *thread, uintptr_t sp);

/* Leaves the call of @key that is ending at @sp on top, if it is open. */
bool percall_match_exit(struct record_thread *thread, uintptr_t key, uintptr_t sp);

/* Whether @sp is on the stack that sigaltstack() gave this thread. */
bool percall_match_on_alternate(uintptr_t sp);

#pragma GCC visibility pop

#endif
