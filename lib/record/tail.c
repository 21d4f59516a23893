// SPDX-License-Identifier: MIT
#include "lib/record/tail.h"
#include "lib/record/stack.h"
#include "lib/record/timing.h"
#include "lib/record/tree.h"

/* A chain of this many jumps is a loop if some function is in it twice. */
#define LONGEST_CHAIN 16

static bool is_long_chain(const struct record_thread *thread, uintptr_t sp)
{
	const struct record_frame *top = thread->hot.top;

	return top - thread->stack->frames > LONGEST_CHAIN && frame_sp(top - LONGEST_CHAIN) == sp;
}

/* The outermost call of the chain at @sp that is in a loop, or NULL. */
static struct record_frame *loop_start(struct record_thread *thread, uintptr_t sp)
{
	struct record_frame *start = NULL;
	uint32_t mark = ++thread->pace.mark;

	for (struct record_frame *frame = thread->hot.top;
	     frame != thread->stack->frames && frame_sp(frame) == sp; frame--) {
		struct segment_function *function = function_of(thread, frame->context);

		if (function->loops || function->policy.mark == mark)
			start = frame;
		function->policy.mark = mark;
	}
	return start;
}

/* Closes the calls that are in a loop, from now on at each jump. */
static void close_loop(struct record_thread *thread, uintptr_t sp)
{
	struct record_frame *start = loop_start(thread, sp);

	if (!start)
		return;
	while (thread->hot.top >= start) {
		struct segment_node *context = thread->hot.top->context;

		function_of(thread, context)->loops = true;
		context->flags |= NODE_LOOPS;
		percall_stack_close(thread, true);
	}
	start->sp = sp | RECORD_LOOPED;
}

void percall_tail_jump(struct record_thread *thread, uintptr_t sp)
{
	struct record_frame *top = thread->hot.top;

	top->sp |= RECORD_TAIL;
	if (function_of(thread, top->context)->loops || is_long_chain(thread, sp))
		close_loop(thread, sp);
}

void percall_tail_arrive(struct record_thread *thread, uintptr_t key, uintptr_t sp)
{
	struct segment_function *function;

	if (!tail_left_loop(thread, sp) && is_long_chain(thread, sp))
		close_loop(thread, sp);
	if (!tail_left_loop(thread, sp))
		return;
	/* Whatever a loop jumps to is a part of it, and may be open from before that was known. */
	function = percall_tree_known(thread, key);
	if (!function) {
		percall_clock_stop(thread);
		function = percall_tree_function(thread, key, thread->way->index);
	}
	if (function)
		function->loops = true;
	close_loop(thread, sp);
}
