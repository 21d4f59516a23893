/* SPDX-License-Identifier: MIT */
/*
 * Functions that jump to each other in a loop: coroutines, the handlers of a threaded interpreter,
 * mutual recursion. A call that ends in a tail jump normally stays open until the chain returns.
 * These chains may never return, so each of their calls ends at its jump instead, and the next one
 * is a call from whatever started the loop. That is what the machine's own stack shows too.
 */
#ifndef LIB_RECORD_TAIL_H
#define LIB_RECORD_TAIL_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* The call on top, which is at @sp, is about to jump to another function. */
void percall_tail_jump(struct record_thread *thread, uintptr_t sp);

/* Before an entry of @key at @sp for which tail_arrives() holds. It may close calls. */
void percall_tail_arrive(struct record_thread *thread, uintptr_t key, uintptr_t sp);

#pragma GCC visibility pop

/* A call that ended at its jump leaves its frame behind, just above the top. */
PERCALL_INLINE bool tail_left_loop(const struct record_thread *thread, uintptr_t sp)
{
	const struct record_frame *top = thread->hot.top;

	return top != thread->hot.last && top[1].sp == (sp | RECORD_LOOPED);
}

/* Whether an entry at @sp comes from a tail jump. */
PERCALL_INLINE bool tail_arrives(const struct record_thread *thread, uintptr_t sp)
{
	return (thread->hot.top->sp & ~RECORD_TIMED) == (sp | RECORD_TAIL) ||
	       tail_left_loop(thread, sp);
}

#endif
