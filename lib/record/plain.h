/* SPDX-License-Identifier: MIT */
/*
 * The usual call in a plain recorder, which times every call. Each half either does all that is
 * needed or nothing, and keeps none of the notes that only subsets, events and timelines use.
 *
 * What the CPU does between the read of the timer at an exit and the next one is nearly free, since
 * a read takes some forty cycles. What it does between an entry's read and its fence is not. So an
 * entry does all that it can before the read.
 */
#ifndef LIB_RECORD_PLAIN_H
#define LIB_RECORD_PLAIN_H

#include "lib/record/call.h"

/*
 * Claims the recorder if it is plain, and its latest probe was of the same way. That recording has
 * stopped is left for the next upkeep or switch to notice.
 */
PERCALL_INLINE struct record_thread *plain_claim(const struct record_way *way, uintptr_t sp)
{
	struct record_thread *thread = (struct record_thread *)percall_record_hot;

	if (unlikely(!thread || thread->hot.seen != SEEN_PLAIN || way != thread->way))
		return NULL;
	thread->hot.seen = ~sp;
	percall_barrier();
	if (likely(thread->calm == SEEN_PLAIN))
		return thread;
	record_release(thread);
	return NULL;
}

PERCALL_INLINE bool plain_start(struct record_thread *thread, uintptr_t key, uintptr_t sp)
{
	struct record_frame *top = thread->hot.top, *frame = top + 1;
	struct segment_node *node = record_find(&thread->hot, top->context, key);

	if (unlikely(!node || !record_gap_known(node, top, sp) || top == thread->hot.last ||
		     !node->figures || !node->context->figures))
		return false;
	frame->sp = sp | RECORD_TIMED;
	frame->context = node->context;
	call_prepare(thread, frame, CALL_WHOLE);
	if (!clock_try_charge(thread, percall_timer(), EDGE_ENTER))
		return false;
	frame->start = thread->clocks.slots[0].now;
	node->calls++;
	((struct segment_figures *)segment_at(thread, node->figures))->whole_calls++;
	thread->hot.top = frame;
	clock_set_anchor(thread, node->context);
	return true;
}

/* The caller fences if this succeeds. */
PERCALL_INLINE bool plain_try_enter(const struct record_way *way, uintptr_t key, uintptr_t sp)
{
	struct record_thread *thread = plain_claim(way, sp);
	bool done;

	if (!thread)
		return false;
	done = plain_start(thread, key, sp);
	record_release(thread);
	return done;
}

/* percall_call_finish() for the commonest call. */
PERCALL_INLINE bool plain_finish(struct record_thread *thread, const struct record_frame *frame)
{
	struct segment_function *function = function_of(thread, frame->context);
	int64_t net = thread->clocks.slots[0].now - frame->start;
	uint64_t ticks = net < 0 ? 0 : net, *weight;

	if (unlikely(frame->kind != CALL_WHOLE || ticks >= function->slow_threshold ||
		     call_disturbed(thread, frame)))
		return false;
	weight = histogram_weight(thread, function->histograms[0], ticks);
	if (unlikely(!weight))
		return false;
	/* The next fence would wait for a store to an address that comes from the timer. */
	record_owe(thread, weight);
	clock_set_anchor(thread, frame->outer_anchor);
	return true;
}

PERCALL_INLINE bool plain_try_exit(const struct record_way *way, uintptr_t key, uintptr_t sp,
				   uint64_t timer)
{
	struct record_thread *thread = plain_claim(way, sp);
	struct record_frame *frame;

	if (!thread)
		return false;
	frame = thread->hot.top;
	if (unlikely(!stack_ends_timed_top(thread, way, key, sp) || frame[-1].sp & RECORD_TAIL ||
		     !clock_try_charge(thread, timer, EDGE_EXIT))) {
		record_release(thread);
		return false;
	}
	if (unlikely(!plain_finish(thread, frame))) {
		percall_call_finish_plain(thread);
		return true;
	}
	thread->hot.top = frame - 1;
	record_release(thread);
	return true;
}

#endif
