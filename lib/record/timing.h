/* SPDX-License-Identifier: MIT */
/*
 * Reading the counters and charging what has passed.
 *
 * Time is charged as it passes to the anchor: the innermost open call that is timed for itself. So
 * a reader sees the cost of calls that have not returned, and never will. A probe with little to do
 * reads the ticks once and takes its calibrated cost off. One with more to do stops the clocks.
 */
#ifndef LIB_RECORD_TIMING_H
#define LIB_RECORD_TIMING_H

#include "lib/record/thread.h"

/* Which of its costs a probe takes off what has passed. */
enum clock_edge {
	EDGE_ENTER,
	EDGE_EXIT,
	EDGE_SUBSET_EXIT,
	EDGE_OTHER
};

#pragma GCC visibility push(hidden)

void percall_clock_start(struct record_thread *thread);

/* Charges what has passed, and stops the clocks unless they are stopped already. */
void percall_clock_stop_at(struct record_thread *thread, enum clock_edge edge);
void percall_clock_resume(struct record_thread *thread);

/* After clock_charge() of @passed ticks: stops the clocks there, and sees to samples and upkeep. */
void percall_clock_tend(struct record_thread *thread, uint64_t passed);

/* Some of the @ticks that were just charged turn out to have been spent off the CPU. */
void percall_clock_take_off(struct record_thread *thread, uint64_t ticks);

/* Charges the anchor with the CPU time that a forked child had before its first probe. */
void percall_clock_charge_past(struct record_thread *thread);

/* The rare parts of clock_charge(). */
int64_t percall_clock_unusual(struct record_thread *thread, struct percall_time now, int64_t net,
			      struct segment_node *running);

#pragma GCC visibility pop

static inline void percall_clock_stop(struct record_thread *thread)
{
	percall_clock_stop_at(thread, EDGE_OTHER);
}

PERCALL_INLINE int32_t edge_cost(const struct record_cost *cost, enum clock_edge edge)
{
	if (edge == EDGE_OTHER)
		return (cost->inner[0] + cost->outer) / 2;
	return edge == EDGE_ENTER ? cost->outer : cost->inner[edge == EDGE_SUBSET_EXIT];
}

PERCALL_INLINE void clock_add(struct record_thread *thread, unsigned int slot, int64_t amount)
{
	thread->anchor_figures->sums[slot].charged[thread->sampling] += amount;
	thread->clocks.slots[slot].now += amount;
	thread->clocks.slots[slot].local += amount;
}

/* Moves on to @now, with @cost ticks spent on a probe. */
PERCALL_INLINE void clock_advance(struct record_thread *thread, struct percall_time now,
				  int64_t cost)
{
	struct segment_tree *tree = thread->tree;

	tree->ticks += now.ticks - thread->last_ticks;
	tree->overhead += cost;
	tree->timer = now.timer;
	thread->last_ticks = now.ticks;
}

/* Charges the ticks up to @now, during which @running was innermost. Returns how many passed. */
PERCALL_INLINE uint64_t clock_charge(struct record_thread *thread, struct percall_time now,
				     enum clock_edge edge, struct segment_node *running)
{
	uint64_t passed = now.ticks - thread->last_ticks;
	int32_t cost = edge_cost(thread->costs, edge);
	int64_t net = passed - cost;

	if (unlikely(thread->hot.calls | thread->special |
		     ((now.timer - thread->tree->timer) ^ passed)))
		net = percall_clock_unusual(thread, now, net, running);
	clock_add(thread, 0, net);
	clock_advance(thread, now, cost);
	return passed;
}

/*
 * The same for a plain recorder, up to @timer. Does nothing after a switch or when upkeep is due,
 * which it is after a nested recorder has run.
 */
PERCALL_INLINE bool clock_try_charge(struct record_thread *thread, uint64_t timer,
				     enum clock_edge edge)
{
	struct percall_time now;
	int64_t cost, net;

	if (unlikely(!percall_ticker_try(&thread->counters->ticker, timer, &now) ||
		     now.ticks >= thread->upkeep_at))
		return false;
	cost = edge_cost(thread->costs, edge);
	net = now.ticks - thread->last_ticks - cost;
	clock_advance(thread, now, cost);
	thread->anchor_figures->sums[0].charged[0] += net;
	thread->clocks.slots[0].now += net;
	return true;
}

/* Whether samples or switches have come in since they were last taken. */
PERCALL_INLINE bool clock_alarmed(const struct record_thread *thread)
{
	return *thread->hot.alarm != thread->taken;
}

PERCALL_INLINE void clock_set_anchor(struct record_thread *thread, struct segment_node *node)
{
	thread->anchor = node;
	thread->anchor_figures = segment_at(thread, node->figures);
	thread->tree->anchor = segment_offset(thread, node);
}

#endif
