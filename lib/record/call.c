// SPDX-License-Identifier: MIT
/* What is kept of a timed call: its share of the sums, its histograms, and perhaps the call itself.
 */
#include "lib/record/call.h"
#include "lib/record/memory.h"
#include "lib/record/policy.h"
#include "lib/record/samples.h"
#include "lib/record/tree.h"

void percall_call_start_events(struct record_thread *thread, const struct record_frame *frame)
{
	struct record_clock *starts = stack_events(thread, frame);

	for (unsigned int i = 1; i < thread->slots; i++)
		starts[i] = thread->clocks.slots[i];
}

static struct record_clock clock_at_start(struct record_thread *thread,
					  const struct record_frame *frame, unsigned int slot)
{
	if (slot)
		return stack_events(thread, frame)[slot];
	return (struct record_clock){ .now = frame->start, .local = frame->local };
}

static int64_t local_cost(struct record_thread *thread, const struct record_frame *frame,
			  unsigned int slot)
{
	return thread->clocks.slots[slot].local - clock_at_start(thread, frame, slot).local;
}

/* Work that takes long, after the one read of a quick probe, must not be charged to the caller. */
static void hold_clocks(struct record_thread *thread)
{
	thread->paused = true;
}

static uint64_t *add_row(struct record_thread *thread, uint32_t *offset, uint64_t value)
{
	struct segment_histogram *histogram;

	hold_clocks(thread);
	if (!*offset) {
		uint32_t fresh = percall_memory_take(thread, sizeof(*histogram), MEMORY_TIMES);

		if (!fresh)
			return NULL;
		histogram = segment_at(thread, fresh);
		histogram->min = histogram->max = value;
		__atomic_store_n(offset, fresh, __ATOMIC_RELEASE);
	}
	histogram = segment_at(thread, *offset);
	histogram->rows[bucket_of(value) / BUCKETS_PER_ROW] =
		percall_memory_take(thread, BUCKETS_PER_ROW * sizeof(uint64_t), MEMORY_TIMES);
	return histogram_weight(thread, *offset, value);
}

static void add_to_histogram(struct record_thread *thread, uint32_t *offset, int64_t net,
			     uint64_t weight)
{
	uint64_t value = net < 0 ? 0 : net;
	uint64_t *sum = histogram_weight(thread, *offset, value) ?: add_row(thread, offset, value);

	if (sum)
		*sum += weight;
}

static void add_slow_call(struct record_thread *thread, struct segment_function *function,
			  const struct record_frame *frame, uint64_t ticks, uint32_t causes)
{
	struct segment_slow_call *calls = function->slow_calls, *least = calls;

	for (int i = 1; i < SEGMENT_SLOW_CALLS; i++)
		if (!calls[i].node || (least->node && calls[i].ticks < least->ticks))
			least = &calls[i];
	least->ticks = ticks;
	least->off_cpu = thread->clocks.off_cpu - frame->off_cpu;
	least->timer = thread->tree->timer;
	least->causes = causes;
	least->node = segment_offset(thread, frame->context);

	function->slow_threshold = UINT64_MAX;
	for (int i = 0; i < SEGMENT_SLOW_CALLS; i++) {
		uint64_t beats = calls[i].node ? calls[i].ticks + 1 : 0;

		if (beats < function->slow_threshold)
			function->slow_threshold = beats;
	}
}

static void add_span(struct record_thread *thread, const struct record_frame *frame)
{
	struct segment_header *header = thread->header;
	struct segment_span *span;

	if (thread->tree->timer - frame->timer < thread->trace_ticks ||
	    thread->tree->flags & TREE_HIDDEN)
		return;
	hold_clocks(thread);
	if (!percall_memory_once(header, &header->spans, SEGMENT_SPANS * sizeof(*span)))
		return;
	span = segment_at(thread, header->spans);
	span += __atomic_fetch_add(&header->nr_spans, 1, __ATOMIC_RELAXED) % SEGMENT_SPANS;
	span->tree = segment_offset(thread, thread->tree);
	span->function = frame->context->function;
	span->depth = frame - thread->stack->frames - 1;
	span->start = frame->timer;
	span->end = thread->tree->timer;
}

static void add_events(struct record_thread *thread, struct segment_function *function,
		       const struct record_frame *frame, uint64_t weight)
{
	const struct percall_plan *plan = thread->counters->plan;

	if (thread->evicted || frame->kind == CALL_LATE)
		return;
	for (unsigned int i = 1; i < plan->count; i++) {
		bool throughout = frame->turn == thread->turn ||
				  (plan->events[i].turn == PERCALL_EVERY_TURN &&
				   !(thread->header->troubles & SEGMENT_EVICTED));

		if (throughout && thread->counters->counted & 1U << i)
			add_to_histogram(thread, &function->histograms[i],
					 thread->clocks.slots[i].now -
						 clock_at_start(thread, frame, i).now,
					 weight);
	}
}

/* A bit for each cause that has struck since @frame began. */
static uint32_t call_causes(const struct record_thread *thread, const struct record_frame *frame)
{
	uint32_t causes = 0;

	for (int cause = 0; cause < SEGMENT_CAUSES; cause++)
		causes |= (frame->causes[cause] != percall_disturbance(thread->counters, cause))
			  << cause;
	return causes;
}

static void add_call(struct record_thread *thread, const struct record_frame *frame, int64_t net,
		     uint64_t weight)
{
	struct segment_function *function = function_of(thread, frame->context);
	uint64_t inner_calls = thread->clocks.calls - frame->calls;
	uint32_t causes = call_causes(thread, frame);

	if (inner_calls)
		net = percall_policy_correct(thread, function, net, inner_calls, weight);
	if (net < 0)
		net = 0;
	add_to_histogram(thread, &function->histograms[0], net, weight);
	if (causes)
		add_to_histogram(thread,
				 &function->histograms[thread->counters->plan->count +
						       __builtin_ctz(causes)],
				 net, weight);
	if ((uint64_t)net >= function->slow_threshold)
		add_slow_call(thread, function, frame, net, causes);
	if (thread->hot.many)
		add_events(thread, function, frame, weight);
	if (thread->trace_ticks)
		add_span(thread, frame);
}

static void finish_anchor(struct record_thread *thread, const struct record_frame *frame)
{
	for (unsigned int i = 0; i < thread->slots; i++)
		thread->clocks.slots[i].local = clock_at_start(thread, frame, i).local;
	clock_set_anchor(thread, frame->outer_anchor);
}

/* A stall is sure to be noticed, so it stands for itself, as if it had been an anchor. */
static bool finish_stall(struct record_thread *thread, const struct record_frame *frame)
{
	struct segment_figures *figures = figures_of(thread, frame->context);

	if (!figures)
		return false;
	for (unsigned int i = 0; i < thread->slots; i++) {
		int64_t local = local_cost(thread, frame, i);

		thread->anchor_figures->sums[i].charged[1] -= local;
		figures->sums[i].charged[1] += local;
		thread->clocks.slots[i].local -= local;
	}
	figures->whole_calls++;
	return true;
}

static void finish_subset(struct record_thread *thread, const struct record_frame *frame,
			  int64_t weight)
{
	struct segment_figures *figures = segment_at(thread, frame->node->figures);
	int64_t ticks = local_cost(thread, frame, 0) >> SEGMENT_SQUARE_SHIFT;

	for (unsigned int i = 0; i < thread->slots; i++)
		figures->sums[i].subset += weight * local_cost(thread, frame, i);
	figures->subset_squares += weight * ticks * ticks;
	figures->subset_weight += weight;
	figures->subset_calls++;
}

RECORD_TIMING void percall_call_finish(struct record_thread *thread,
				       const struct record_frame *frame)
{
	int64_t net = thread->clocks.slots[0].now - frame->start;
	uint64_t weight = 1;

	if (frame->kind == CALL_WHOLE || frame->kind == CALL_INHERITED) {
		finish_anchor(thread, frame);
		if (frame->kind == CALL_INHERITED)
			return;
	} else if (net >= samples_stall_ticks(thread)) {
		hold_clocks(thread);
		if (!finish_stall(thread, frame))
			return;
	} else if (frame->kind == CALL_LATE) {
		return;
	} else {
		/* What a sample took varies by more than such a call lasts. */
		if (frame->samples != thread->samples && net < (int64_t)thread->sampler.cost)
			return;
		weight <<= frame->stride_bits;
		finish_subset(thread, frame, weight);
	}
	add_call(thread, frame, net, weight);
	if (thread->sampling && frame->kind != CALL_LATE)
		percall_policy_learn(thread, frame, net);
}

RECORD_TIMING void percall_call_finish_plain(struct record_thread *thread)
{
	percall_call_finish(thread, thread->hot.top);
	thread->hot.top--;
	if (thread->paused)
		percall_clock_resume(thread);
	record_release(thread);
}
