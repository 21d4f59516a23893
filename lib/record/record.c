// SPDX-License-Identifier: MIT
/* The probes' long way: whatever the inline halves in record.h leave undone. */
#include "lib/record/record.h"
#include "lib/record/calibrate.h"
#include "lib/record/call.h"
#include "lib/record/fiber.h"
#include "lib/record/forward.h"
#include "lib/record/match.h"
#include "lib/record/plain.h"
#include "lib/record/policy.h"
#include "lib/record/tail.h"
#include "lib/record/tree.h"

PERCALL_INLINE void use_way(struct record_thread *thread, struct record_way *way)
{
	if (unlikely(way->calibrated_in != thread->generation)) {
		percall_clock_stop(thread);
		percall_calibrate(thread, way);
	}
	thread->costs = percall_costs[way->index];
	thread->way = way;
}

/* Samples belong to the calls that were open when they came, so take them before any change. */
PERCALL_INLINE void take_samples(struct record_thread *thread)
{
	if (unlikely(clock_alarmed(thread)))
		percall_clock_stop(thread);
}

PERCALL_INLINE void leave(struct record_thread *thread)
{
	if (unlikely(!thread->paused && clock_alarmed(thread))) {
		thread->busy_since_calm = true;
		percall_clock_stop(thread);
		thread->busy_since_calm = false;
	}
	if (unlikely(thread->paused))
		percall_clock_resume(thread);
	record_release(thread);
}

/* The node for a call that the inline look-up could not place, with its caller left on top. */
static __attribute__((noinline)) struct segment_node *place(struct record_thread *thread,
							    const struct record_way *way,
							    uintptr_t key, uintptr_t sp,
							    uintptr_t probe, uintptr_t caller)
{
	bool recurs = percall_match_enter(thread, way, key, sp, probe, caller);
	bool room = percall_stack_make_room(thread);
	struct segment_node *parent = thread->hot.top->context;
	struct segment_node *node = record_find(&thread->hot, parent, key);

	if (!node) {
		percall_clock_stop(thread);
		node = percall_tree_child(thread, parent, key, way->index);
	}
	if (!node) {
		__atomic_fetch_add(&thread->header->lost_calls, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	if (!room) {
		node->calls++;
		return NULL;
	}
	if (recurs)
		percall_match_learn(thread, node, sp);
	if (!(node->flags & (NODE_FOLDED | NODE_REPEAT)))
		function_of(thread, node)->probe = probe;
	return node;
}

static __attribute__((noinline)) bool add_figures(struct record_thread *thread,
						  struct segment_node *node)
{
	percall_clock_stop(thread);
	return figures_of(thread, node) && figures_of(thread, node->context);
}

/* Counts the call. Returns whether to time it. */
PERCALL_INLINE bool count(struct record_thread *thread, struct segment_node *node)
{
	if ((++node->calls >= node->due || !thread->sampling) &&
	    (likely(node->figures && node->context->figures) || add_figures(thread, node)))
		return true;
	thread->hot.calls++;
	return false;
}

PERCALL_INLINE void time_call(struct record_thread *thread, struct segment_node *node, uintptr_t sp)
{
	struct segment_figures *figures = segment_at(thread, node->figures);
	struct segment_node *caller = thread->hot.top->context;
	struct record_frame *frame = thread->hot.top + 1;
	enum call_kind kind = CALL_WHOLE;

	frame->node = node;
	if (thread->sampling) {
		frame->stride_bits = node->stride_bits;
		kind = node->stride_bits ? CALL_SUBSET : CALL_WHOLE;
		percall_policy_draw(thread, node, figures->recent);
	}
	figures->whole_calls += kind == CALL_WHOLE;
	thread->timed_calls++;

	if (!thread->hot.many) {
		uint64_t passed;

		if (thread->paused)
			percall_clock_resume(thread);
		/* Calls that were not timed may still be in flight. */
		percall_fence();
		passed = clock_charge(
			thread, percall_ticker_at(&thread->counters->ticker, percall_timer(), 1),
			EDGE_ENTER, caller);
		if (unlikely(thread->last_ticks >= thread->upkeep_at)) {
			percall_clock_tend(thread, passed);
			percall_clock_resume(thread);
		}
	}
	call_start(thread, stack_push(thread, node, sp), kind);
}

RECORD_TIMING static __attribute__((noinline)) void
enter_any(struct record_way *way, uintptr_t key, uintptr_t sp, uintptr_t probe, uintptr_t caller)
{
	struct record_thread *thread;
	struct record_frame *top;
	struct segment_node *node;
	bool timed;

	if (unlikely(percall_forward)) {
		percall_record_hot = percall_forward->enter(way, key, sp, probe, caller);
		return;
	}
	thread = record_claim(sp);
	if (unlikely(!thread))
		return;
	use_way(thread, way);
	if (unlikely(thread->hot.many))
		percall_clock_stop_at(thread, EDGE_ENTER);
	take_samples(thread);
	if (unlikely(tail_arrives(thread, sp)))
		percall_tail_arrive(thread, key, sp);

	top = thread->hot.top;
	node = record_find(&thread->hot, top->context, key);
	if (unlikely(!node || !record_gap_known(node, top, sp) || top == thread->hot.last))
		node = place(thread, way, key, sp, probe, caller);
	timed = node && count(thread, node);
	if (timed)
		time_call(thread, node, sp);
	else if (node)
		stack_push(thread, node, sp);
	leave(thread);
	if (timed)
		percall_fence();
}

RECORD_TIMING void percall_record_enter(struct record_way *way, uintptr_t key, uintptr_t sp,
					uintptr_t probe, uintptr_t caller)
{
	if (plain_try_enter(way, key, sp))
		percall_fence();
	else
		enter_any(way, key, sp, probe, caller);
}

/* Ends the timed call on top, which ended at @timer. */
PERCALL_INLINE void end_timed(struct record_thread *thread, uint64_t timer)
{
	struct record_frame *frame = thread->hot.top;
	enum clock_edge edge = frame->kind == CALL_SUBSET ? EDGE_SUBSET_EXIT : EDGE_EXIT;

	if (thread->hot.many) {
		percall_clock_stop_at(thread, edge);
	} else {
		uint64_t passed =
			clock_charge(thread, percall_ticker_at(&thread->counters->ticker, timer, 0),
				     edge, frame->context);

		if (unlikely(thread->last_ticks >= thread->upkeep_at) || clock_alarmed(thread))
			percall_clock_tend(thread, passed);
	}
	percall_call_finish(thread, frame);
	thread->hot.top = frame - 1;
}

static __attribute__((noinline)) void
end_other(struct record_thread *thread, const struct record_way *way, uintptr_t key, uintptr_t sp)
{
	take_samples(thread);
	if (way->match == RECORD_MATCH_KEY) {
		if (percall_match_exit(thread, key, sp))
			percall_stack_close(thread, true);
		return;
	}
	if (frame_sp(thread->hot.top) != sp)
		percall_match_unwind(thread, sp);
	while (frame_sp(thread->hot.top) == sp)
		percall_stack_close(thread, true);
}

/* @timer is 0 if it has not been read. */
RECORD_TIMING static __attribute__((noinline)) void exit_any(struct record_way *way, uintptr_t key,
							     uintptr_t sp, uint64_t timer)
{
	struct record_thread *thread;

	if (unlikely(percall_forward)) {
		percall_record_hot = percall_forward->exit(way, key, sp, timer);
		return;
	}
	thread = record_claim(sp);
	if (unlikely(!thread))
		return;
	if (way->calibrated_in == thread->generation)
		use_way(thread, way);
	if (stack_ends_timed_top(thread, way, key, sp)) {
		end_timed(thread, timer || thread->hot.many ? timer : percall_timer_exit());
		while (way->match == RECORD_MATCH_SP && frame_sp(thread->hot.top) == sp)
			percall_stack_close(thread, true);
	} else {
		end_other(thread, way, key, sp);
	}
	leave(thread);
}

RECORD_TIMING void percall_record_exit(struct record_way *way, uintptr_t key, uintptr_t sp,
				       uint64_t timer)
{
	if (!plain_try_exit(way, key, sp, timer))
		exit_any(way, key, sp, timer);
}

RECORD_TIMING void percall_record_tail(uintptr_t sp)
{
	struct record_thread *thread = record_claim(sp);

	if (!thread)
		return;
	take_samples(thread);
	if (frame_sp(thread->hot.top) != sp)
		percall_match_unwind(thread, sp);
	if (frame_sp(thread->hot.top) == sp)
		percall_tail_jump(thread, sp);
	leave(thread);
}

static bool begun_on_top(const struct record_thread *thread)
{
	return !stack_is_empty(thread) &&
	       function_of(thread, thread->hot.top->context)->site_flags & PERCALL_SITE_BEGIN;
}

RECORD_TIMING void percall_record_end(struct record_way *way, const struct percall_site *site,
				      uintptr_t sp)
{
	struct record_thread *thread;

	if (unlikely(percall_forward)) {
		percall_record_hot = percall_forward->end(way, site, sp);
		return;
	}
	thread = record_claim(sp);
	if (!thread)
		return;
	take_samples(thread);
	percall_match_unwind(thread, sp);
	if (begun_on_top(thread))
		percall_stack_close(thread, true);
	else if (!thread->header->settings.leased) /* else it may have begun before the recording */
		percall_stack_unbalanced(thread, site);
	leave(thread);
}

RECORD_TIMING void percall_record_unwind(uintptr_t sp)
{
	/* The caller may be a signal handler that is about to leave the probe it interrupted. */
	struct record_thread *thread = percall_thread_current() ? record_claim(sp) : NULL;

	if (!thread)
		return;
	take_samples(thread);
	percall_match_unwind(thread, sp);
	leave(thread);
}

uint64_t percall_record_park(void)
{
	uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
	struct record_thread *thread;
	uint64_t ticket;

	/* A signal handler is switching away from a probe, which will go on later. */
	if ((int64_t)record_own()->hot.seen < 0) {
		thread = record_own();
		record_trouble(thread, SEGMENT_PREEMPTED);
		thread->tree->anchor = 0;
		percall_record_hot = &percall_thread_silent;
	}
	thread = percall_thread_current() ? record_claim(sp) : NULL;
	if (!thread)
		return 0;
	ticket = percall_fiber_park(thread, true);
	leave(thread);
	return ticket;
}

void percall_record_resume(uint64_t ticket)
{
	uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
	struct record_thread *thread = ticket || percall_thread_current() ? record_claim(sp) : NULL;

	if (!thread)
		return;
	take_samples(thread);
	percall_fiber_resume(thread, ticket);
	leave(thread);
}
