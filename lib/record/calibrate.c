// SPDX-License-Identifier: MIT
/*
 * The way's own probes record a function of known cost into a hidden tree, with nothing taken off.
 * What that tree shows beyond the known cost is the probes'. The function does real work, since the
 * start and the end of any function overlap with the probes, and an empty one has neither.
 */
#include "lib/record/calibrate.h"
#include "lib/record/policy.h"
#include "lib/record/process.h"
#include "lib/record/timing.h"
#include "lib/record/tree.h"

#include <string.h>

#define BATCHES 11
#define STEPS 16
#define WHOLE_CALLS 48
#define SUBSET_STRIDE_BITS 4
#define SUBSET_CALLS 512
#define UNTIMED_CALLS 256
#define LONG_STEPS 1024
#define TRIES 3

/* The CPU's speed counts as changed from a twentieth up. */
#define SPEED_SHARE 20

/* Results are in the fixed point of SEGMENT_COST_BITS. */
#define ONE (1 << SEGMENT_COST_BITS)

struct record_cost percall_costs[RECORD_WAYS][PERCALL_MAX_EVENTS];

static unsigned int nr_ways = 1;

/* For each way, the time_steps() of the CPU speed at which its costs hold. */
static uint64_t step_times[RECORD_WAYS];

/* Guarded by the process's @calibrating, and too large for a signal handler's stack. */
static struct rehearsal {
	struct record_thread *thread;
	struct record_way *way;
	void (*rehearse)(unsigned long steps);
	struct segment_node *node;
	int64_t outside[PERCALL_MAX_EVENTS][BATCHES], inside[PERCALL_MAX_EVENTS][BATCHES];
	int64_t paused[BATCHES];
	/* Without probes: a batch of no calls, one call, its caller's part, and its STEPS of work.
	 */
	int64_t caller[PERCALL_MAX_EVENTS];
	int64_t idle[PERCALL_MAX_EVENTS], call[PERCALL_MAX_EVENTS], work[PERCALL_MAX_EVENTS];
	struct record_cost costs[PERCALL_MAX_EVENTS];
	uint64_t step_time;
} stage;

static __attribute__((noinline)) void nothing(unsigned long steps)
{
	__asm__ __volatile__("" : : "r"(steps));
}

static __attribute__((noinline)) void unprobed(unsigned long steps)
{
	record_burn(steps);
}

static uint64_t time_steps(void)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		uint64_t start = percall_timer_enter(), ticks;

		unprobed(LONG_STEPS);
		ticks = percall_timer_exit() - start;
		least = ticks < least ? ticks : least;
	}
	return least;
}

static bool is_faster(uint64_t now, uint64_t before)
{
	return now < before - before / SPEED_SHARE;
}

/* For a way that has no rehearsal of its own. */
static __attribute__((noinline)) void probed(unsigned long steps)
{
	uintptr_t key = (uintptr_t)probed, sp = (uintptr_t)__builtin_frame_address(0);

	if (!record_try_enter(key, sp))
		percall_record_enter(stage.way, key, sp, 0, 0);
	record_burn(steps);
	if (!record_try_exit(sp))
		percall_record_exit(stage.way, key, sp, record_exit_timer());
}

/* The mean of the middle half: neither an interrupt nor the timer's step throws it off. */
static int64_t middle(int64_t values[BATCHES])
{
	int64_t sum = 0;

	for (int i = 1; i < BATCHES; i++) {
		int64_t value = values[i];
		int at = i;

		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
	for (int i = BATCHES / 4; i < BATCHES - BATCHES / 4 - 1; i++)
		sum += values[i];
	return sum / (BATCHES - BATCHES / 4 * 2 - 1);
}

/* Fills in what one call of @function costs its caller, and itself if it is timed. */
static __attribute__((noinline)) void run(void (*volatile function)(unsigned long),
					  unsigned long steps, int64_t calls)
{
	struct record_thread *thread = stage.thread;
	struct segment_figures *root = figures_of(thread, thread->root);
	struct segment_figures *own = figures_of(thread, stage.node);
	size_t bytes = thread->slots * sizeof(*own->sums);

	for (int batch = 0; batch < BATCHES; batch++) {
		memset(root->sums, 0, bytes);
		memset(own, 0, sizeof(*own) + bytes);
		percall_clock_resume(thread);
		thread->tree->overhead = 0;
		for (int64_t i = 0; i < calls; i++) {
			function(steps);
			percall_barrier();
		}
		percall_clock_stop(thread);
		stage.paused[batch] = thread->tree->overhead * ONE / (calls ?: 1);

		for (unsigned int i = 0; i < thread->counters->plan->count; i++) {
			const struct segment_sum *sum = &own->sums[i];

			stage.outside[i][batch] =
				root->sums[i].charged[thread->sampling] * ONE / (calls ?: 1);
			stage.inside[i][batch] =
				own->subset_weight
					? sum->subset * ONE / (int64_t)own->subset_weight
					: sum->charged[thread->sampling] * ONE / (calls ?: 1);
		}
	}
}

static int32_t whole(int64_t fixed)
{
	return (fixed + ONE / 2) >> SEGMENT_COST_BITS;
}

/* The events of this turn, as i. */
#define for_each_counted()                                                     \
	for (unsigned int i = 0; i < stage.thread->counters->plan->count; i++) \
		if (stage.thread->counters->counted & 1U << i)

static int64_t per_call(unsigned int event, int64_t calls)
{
	return middle(stage.outside[event]) - stage.idle[event] / calls;
}

static void measure_plain(void)
{
	const struct percall_event *events = stage.thread->counters->plan->events;
	run(unprobed, 0, 1);
	for_each_counted()
		stage.idle[i] = middle(stage.outside[i]);
	run(unprobed, LONG_STEPS, 1);
	for_each_counted()
		stage.work[i] = per_call(i, 1) * STEPS / LONG_STEPS;
	run(unprobed, 0, 0);
	for_each_counted()
		stage.idle[i] = middle(stage.outside[i]);
	run(unprobed, 0, UNTIMED_CALLS);
	for_each_counted()
		stage.call[i] = stage.caller[i] = per_call(i, UNTIMED_CALLS);

	/* Instructions can be told apart exactly: the caller's are those of an empty call, less
	 * one. */
	run(nothing, 0, UNTIMED_CALLS);
	for_each_counted()
		if (percall_event_is_instructions(&events[i]))
			stage.caller[i] = per_call(i, UNTIMED_CALLS) - ONE;
	run(unprobed, STEPS, WHOLE_CALLS);
	for_each_counted()
		if (percall_event_is_instructions(&events[i]))
			stage.work[i] = per_call(i, WHOLE_CALLS) - stage.caller[i];
}

static void measure_whole(void)
{
	percall_policy_set_sampling(stage.thread, false);
	record_release(stage.thread);
	run(stage.rehearse, STEPS, WHOLE_CALLS);
	for_each_counted() {
		struct record_cost *cost = &stage.costs[i];

		cost->inner[0] = cost->inner[1] = whole(middle(stage.inside[i]) - stage.work[i]);
		cost->outer = whole(per_call(i, WHOLE_CALLS) - stage.caller[i]);
	}
	stage.costs[0].paused = middle(stage.paused) >> SEGMENT_COST_BITS;
}

static void measure_subset(void)
{
	struct record_thread *thread = stage.thread;
	struct segment_policy *policy = &function_of(thread, stage.node)->policy;

	percall_policy_set_sampling(thread, true);
	record_release(thread);
	thread->pace.interval = thread->pace.cost = 1U << 20;
	thread->pace.most_stride_bits = policy->stride_bits = SUBSET_STRIDE_BITS;
	percall_policy_draw(thread, stage.node, 0);
	run(stage.rehearse, STEPS, SUBSET_CALLS);
	for_each_counted()
		stage.costs[i].inner[1] = whole(middle(stage.inside[i]) - stage.work[i]);

	stage.node->due = UINT64_MAX;
	run(stage.rehearse, 0, UNTIMED_CALLS);
	for_each_counted() {
		int64_t cost = per_call(i, UNTIMED_CALLS) - stage.call[i];

		stage.costs[i].untimed = cost > 0 ? cost : 0;
	}
}

/* Starts again if the CPU has sped up meanwhile, since the parts would not fit together. */
static void measure_turn(void)
{
	int tries = 0;

	do {
		stage.step_time = time_steps();
		measure_plain();
		measure_whole();
		if (stage.thread->header->settings.mode != SEGMENT_EXACT)
			measure_subset();
	} while (++tries < TRIES && is_faster(time_steps(), stage.step_time));
}

static void measure(void)
{
	struct record_thread *thread = stage.thread;
	struct percall_counters *counters = thread->counters;
	unsigned int turns = counters->plan->turns;

	/* The first call makes the node. */
	stage.rehearse(0);
	percall_clock_stop(thread);
	stage.node = &thread->block->nodes[1];
	if (thread->block->count < 2 || !figures_of(thread, stage.node))
		return;
	for (unsigned int turn = 0; turn < turns; turn++) {
		measure_turn();
		if (turns > 1)
			percall_counters_turn(counters, (counters->turn + 1) % turns);
	}
}

static void rehearse(struct record_thread *real, struct record_way *way)
{
	static const uint32_t on = 1;
	struct record_process *process = percall_process;
	struct record_thread *thread = process->rehearser;

	if (!thread)
		thread = process->rehearser = percall_thread_beside(real, TREE_HIDDEN);
	if (!thread)
		return;
	/* Start afresh, with this thread's counters. */
	thread->outer = real;
	thread->epoch_now = &on;
	thread->epoch = thread->tree->generation = 0;
	if (!percall_thread_catch_up(thread))
		return;

	/* Other threads wait, since the way is ready for this recorder alone. */
	way->calibrated_in = thread->generation = ~real->generation;
	stage.thread = thread;
	stage.way = way;
	stage.rehearse = way->rehearse ? way->rehearse : probed;
	percall_record_hot = &thread->hot;
	measure();
	percall_record_hot = &percall_thread_silent;
	real->turn += real->counters->plan->turns > 1;
}

struct request {
	struct record_thread *thread;
	struct record_way *way;
};

static void calibrate_shielded(void *context)
{
	const struct request *request = context;
	struct record_way *way = request->way;

	percall_process_lock(&percall_process->calibrating);
	if (!way->index && nr_ways < RECORD_WAYS)
		way->index = nr_ways++;
	if (way->index && way->calibrated_in != request->thread->generation) {
		step_times[way->index] = stage.step_time = 0;
		memset(percall_costs[way->index], 0, sizeof(stage.costs));
		memset(stage.costs, 0, sizeof(stage.costs));
		rehearse(request->thread, way);
		memcpy(percall_costs[way->index], stage.costs, sizeof(stage.costs));
		__atomic_store_n(&step_times[way->index], stage.step_time, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&way->calibrated_in, request->thread->generation, __ATOMIC_RELEASE);
	percall_process_unlock(&percall_process->calibrating);
}

void percall_calibrate(struct record_thread *thread, struct record_way *way)
{
	/* The rehearsal of one way may run a probe of another. */
	if (!(thread->tree->flags & TREE_HIDDEN))
		percall_shield_for(thread->header, calibrate_shielded,
				   &(struct request){ thread, way });
}

static void scale_cost(struct record_cost *cost, int64_t now, int64_t before)
{
	int32_t *parts[] = { &cost->inner[0], &cost->inner[1], &cost->outer, &cost->untimed,
			     &cost->paused };

	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		*parts[i] = (*parts[i] * now + before / 2) / before;
}

void percall_calibrate_follow(const struct percall_plan *plan)
{
	uint64_t now = time_steps();

	for (unsigned int way = 1; way < nr_ways; way++) {
		uint64_t before = __atomic_load_n(&step_times[way], __ATOMIC_ACQUIRE);

		if (!now || !is_faster(now, before) ||
		    !__atomic_compare_exchange_n(&step_times[way], &before, now, false,
						 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		for (unsigned int i = 0; i < plan->count; i++)
			if (PERCALL_BIT(plan->events[i].kind) & PERCALL_TIME_KINDS)
				scale_cost(&percall_costs[way][i], now, before);
	}
}
