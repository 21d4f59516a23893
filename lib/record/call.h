/* SPDX-License-Identifier: MIT */
/* The start and the finish of a timed call. Both come after the clocks have been charged. */
#ifndef LIB_RECORD_CALL_H
#define LIB_RECORD_CALL_H

#include "lib/record/stack.h"
#include "lib/record/timing.h"

enum call_kind {
	CALL_WHOLE,	/* timed for itself alone, and the anchor while it is innermost */
	CALL_SUBSET,	/* stands for 1 << stride_bits calls */
	CALL_LATE,	/* was not chosen, but held a sample; counts only if it stalls */
	CALL_INHERITED, /* an anchor, but the parent process made the call */
};

#pragma GCC visibility push(hidden)

/* Records the timed call in @frame, which has ended. It may leave the clocks stopped. */
void percall_call_finish(struct record_thread *thread, const struct record_frame *frame);

/* The same for the innermost call of a plain recorder, which it then pops and releases. */
void percall_call_finish_plain(struct record_thread *thread);

/* Notes where the events besides ticks stand at the start of @frame. */
void percall_call_start_events(struct record_thread *thread, const struct record_frame *frame);

#pragma GCC visibility pop

/* What every timed call needs to know of its start, other than the time. */
PERCALL_INLINE void call_prepare(const struct record_thread *thread, struct record_frame *frame,
				 enum call_kind kind)
{
	frame->kind = kind;
	frame->calls = thread->clocks.calls;
	frame->off_cpu = thread->clocks.off_cpu;
	frame->outer_anchor = thread->anchor;
#pragma GCC unroll 3
	for (int cause = 0; cause < SEGMENT_CAUSES; cause++)
		frame->causes[cause] = percall_disturbance(thread->counters, cause);
}

/* @frame has its node and stride. The node and its context have figures. */
PERCALL_INLINE void call_start(struct record_thread *thread, struct record_frame *frame,
			       enum call_kind kind)
{
	call_prepare(thread, frame, kind);
	frame->start = thread->clocks.slots[0].now;
	frame->local = thread->clocks.slots[0].local;
	frame->timed_calls = thread->clocks.timed_calls++;
	frame->timer = thread->tree->timer;
	frame->turn = thread->turn;
	frame->samples = thread->samples;
	frame->all_timed = false;
	if (thread->hot.many)
		percall_call_start_events(thread, frame);
	if (kind != CALL_SUBSET)
		clock_set_anchor(thread, frame->context);
	frame->sp |= RECORD_TIMED;
}

/*
 * Widens the histogram at @offset to @value, and returns the weight to add to. NULL if it or that
 * row has yet to be made.
 */
PERCALL_INLINE uint64_t *histogram_weight(struct record_thread *thread, uint32_t offset,
					  uint64_t value)
{
	struct segment_histogram *histogram = segment_at(thread, offset);
	unsigned int bucket = bucket_of(value);
	uint64_t *row;

	if (unlikely(!offset || !histogram->rows[bucket / BUCKETS_PER_ROW]))
		return NULL;
	if (unlikely(value < histogram->min))
		histogram->min = value;
	if (unlikely(value > histogram->max))
		histogram->max = value;
	row = segment_at(thread, histogram->rows[bucket / BUCKETS_PER_ROW]);
	return &row[bucket % BUCKETS_PER_ROW];
}

PERCALL_INLINE bool call_disturbed(const struct record_thread *thread,
				   const struct record_frame *frame)
{
	uint32_t changes = 0;

#pragma GCC unroll 3
	for (int cause = 0; cause < SEGMENT_CAUSES; cause++)
		changes |= frame->causes[cause] ^ percall_disturbance(thread->counters, cause);
	return changes;
}

#endif
