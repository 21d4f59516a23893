/* SPDX-License-Identifier: MIT */
/* The calls that are open on one machine stack. */
#ifndef LIB_RECORD_STACK_H
#define LIB_RECORD_STACK_H

#include "lib/record/thread.h"

/**
 * struct record_stack - a shadow stack
 * @frames:	the first stands for the code outside every probe
 * @events:	for each frame, where each slot's clocks stood at its start; only with several slots
 * @mapping:	the newest pages that hold @frames; older ones stay, since a probe may be reading
 * them
 * @own:	it is its thread's own stack, and known to reach from @low to @high
 * @announced:	it began at a switch that was announced, so the next is likely to be too
 * @alternate:	where the stack for signal handlers was last seen
 * @top:	this and what follows are for while it is parked; see fiber.c
 */
struct record_stack {
	struct record_frame *frames;
	struct record_clock *events;
	struct stack_mapping *mapping;
	uint32_t room;
	uint32_t slots;
	bool own, announced;
	uintptr_t low, high;
	uintptr_t alternate, alternate_bytes;

	struct record_frame *top;
	struct segment_node *anchor;
	struct record_stack *next;
	uint64_t ticket;
	uint32_t epoch;
	bool findable;
	struct record_clocks clocks;
};

#pragma GCC visibility push(hidden)

bool percall_stack_start(struct record_thread *thread);
void percall_stack_stop(struct record_thread *thread);

/* An empty stack for @thread, or NULL; and the end of one. */
struct record_stack *percall_stack_new(struct record_thread *thread);
void percall_stack_free(struct record_thread *thread, struct record_stack *stack);

/* Makes @stack the thread's, with @top as its innermost call. */
void percall_stack_use(struct record_thread *thread, struct record_stack *stack,
		       struct record_frame *top);

/* Makes room for one more frame. */
bool percall_stack_make_room(struct record_thread *thread);

/* Ends the innermost call, which @returned or was left in some other way. */
void percall_stack_close(struct record_thread *thread, bool returned);
void percall_stack_close_all(struct record_thread *thread);

/* Opens a call that the parent process made. */
void percall_stack_inherit(struct record_thread *thread, uintptr_t key, uintptr_t sp,
			   unsigned int way);

/* Notes a PERCALL_BEGIN or PERCALL_END at @site that has no partner. */
void percall_stack_unbalanced(struct record_thread *thread, const struct percall_site *site);

#pragma GCC visibility pop

static inline bool stack_is_empty(const struct record_thread *thread)
{
	return thread->hot.top == thread->stack->frames;
}

static inline struct record_clock *stack_events(const struct record_thread *thread,
						const struct record_frame *frame)
{
	return thread->stack->events + (frame - thread->stack->frames) * thread->slots;
}

/* Whether the exit of @key at @sp is that of the innermost call, and that is being timed. */
PERCALL_INLINE bool stack_ends_timed_top(const struct record_thread *thread,
					 const struct record_way *way, uintptr_t key, uintptr_t sp)
{
	const struct record_frame *top = thread->hot.top;
	uintptr_t above = sp - ((top->sp ^ RECORD_TIMED) & ~RECORD_TAIL);

	return way->match == RECORD_MATCH_KEY ? above < 4096 && top->context->key == key : !above;
}

PERCALL_INLINE struct record_frame *stack_push(struct record_thread *thread,
					       struct segment_node *node, uintptr_t sp)
{
	struct record_frame *frame = thread->hot.top + 1;

	frame->sp = sp;
	frame->context = node->context;
	percall_barrier();
	thread->hot.top = frame;
	return frame;
}

#endif
