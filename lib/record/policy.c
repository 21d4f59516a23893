// SPDX-License-Identifier: MIT
/*
 * A thread starts by timing every call, and goes on doing so while that is cheap. Once its credit
 * has run out it takes samples and times a subset: each call of a path has the same small chance,
 * so the gaps between timed calls are geometric, and a timed call stands for the inverse of that
 * chance. Such a subset has no period to alias with, and is unbiased whenever it is read.
 *
 * The chance is the higher of two. Each function should be timed about once in the thread's
 * interval, which grows and shrinks to keep all timing within a budget. And a call should be timed
 * the more often the longer it is, and always from LONG_COSTS up.
 */
#include "lib/record/policy.h"
#include "lib/record/call.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"
#include "lib/record/sampler.h"
#include "lib/record/samples.h"

/* Times here are in what it costs to time one call, which differs a hundredfold between machines.
 */
#define LONG_COSTS 192
#define COSTS_PER_CREDIT 40
#define COSTS_PER_SUBSET_CALL 384
#define LEAST_INTERVAL 32
#define MOST_INTERVAL (1U << 19)

/* It is never taken to be under 50 ns, which also does for a timer too slow to tell. */
#define LEAST_COST_HZ 20000000

/* Where probes take over a third of the time, fast samples add little to the cost. */
#define VERY_HOT_SHARE 3

#define FULL_CREDIT 65536
#define FIRST_CALLS 64
#define CALLS_PER_CHECK 8
#define MOST_STRIDE_BITS 10
#define CALM_REVIEWS 10
#define TRUSTED_SAMPLES 32
#define LEAST_OWN_SHARE 10

#define FAST_HZ 4000
#define SLOW_HZ 1000
#define FAST_SECONDS 10

/*
 * While every call is timed, samples only serve "percall annotate". They are given up by a thread
 * that sleeps this often in one review, since the kernel sets its timer anew each time it wakes;
 * and by threads past the first few hundred, since each takes a mapping and locked memory.
 */
#define QUIET_HZ 250
#define QUIET_THREADS 256
#define QUIET_SWITCHES 200

static uint64_t ticks(const struct record_thread *thread, uint64_t costs)
{
	return costs * thread->pace.cost;
}

static void update_cost(struct record_thread *thread)
{
	int64_t least = thread->counters->plan->tick_hz / LEAST_COST_HZ + 1;
	int64_t cost = thread->costs->inner[0] + thread->costs->outer + thread->costs->paused;

	thread->pace.cost = cost > least ? cost : least;
}

RECORD_TIMING uint64_t percall_policy_random(struct record_thread *thread)
{
	thread->pace.random = thread->pace.random * 6364136223846793005 + 1442695040888963407;
	return thread->pace.random >> 32;
}

/* The number of trials up to the first success, each with a chance of 1 in 2^@bits. */
RECORD_TIMING static uint64_t geometric(struct record_thread *thread, unsigned int bits)
{
	uint32_t uniform = percall_policy_random(thread) | 1;
	unsigned int zeros = __builtin_clz(uniform);
	uint64_t fraction = (uniform << zeros >> 15) & 0xffff;
	/* -log2(uniform), to 16 binary places: log2(1 + f) is f + 0.3466 f (1 - f) within 0.008. */
	uint64_t log =
		((zeros + 1ULL) << 16) - fraction - (fraction * (0x10000 - fraction) * 22715 >> 32);
	/* -1 / log2(1 - p) is ln 2 (1/p - 1/2 - p/12) within 0.3%. */
	uint64_t scale = (45426ULL << bits) - 22713 - (5150 >> bits);

	return 1 + (log * scale >> 32);
}

RECORD_TIMING void percall_policy_draw(struct record_thread *thread, struct segment_node *node,
				       uint32_t recent)
{
	unsigned int bits = thread->sampling ? function_of(thread, node)->policy.stride_bits : 0;

	if (bits) {
		uint64_t limit = ticks(thread, LONG_COSTS);

		while (bits && (recent >= limit || (uint64_t)recent << bits > 8 * limit))
			bits--;
	}
	node->stride_bits = bits;
	node->due = bits ? node->calls + geometric(thread, bits) : 0;
}

RECORD_TIMING void percall_policy_learn(struct record_thread *thread,
					const struct record_frame *frame, int64_t net)
{
	struct segment_node *node = frame->node;
	struct segment_policy *policy = &function_of(thread, node)->policy;
	struct segment_figures *figures = segment_at(thread, node->figures);
	uint64_t length = (net < 0 ? 0 : net) + thread->clocks.off_cpu - frame->off_cpu;
	uint64_t most = 2 * ticks(thread, LONG_COSTS);

	/* Each level of a deep recursion is long, and does little. */
	if (node->flags & NODE_FOLDED && length)
		length /= (thread->clocks.calls - frame->calls +
			   (uint32_t)(thread->clocks.timed_calls - frame->timed_calls)) |
			  1;
	length = length < most ? length : most;
	figures->recent -= figures->recent / 8;
	if (length > figures->recent) {
		bool doubled = length > 2ULL * figures->recent;

		figures->recent = length;
		if (doubled)
			percall_policy_draw(thread, node, length);
	}

	if (++policy->timed_calls % CALLS_PER_CHECK)
		return;
	length = (thread->last_ticks - policy->checked_ticks) / CALLS_PER_CHECK;
	policy->checked_ticks = thread->last_ticks;
	if (length < thread->pace.interval)
		policy->stride_bits += policy->stride_bits < thread->pace.most_stride_bits &&
				       policy->timed_calls >= FIRST_CALLS;
	else if (length > 4 * thread->pace.interval)
		policy->stride_bits -= policy->stride_bits > 0;
}

/*
 * An untimed probe may hide in the shadow of the program's own work, or miss the cache, so its cost
 * in place is not the calibrated one. The share of samples that hit probes tells what it is.
 */
RECORD_TIMING int64_t percall_policy_correct(struct record_thread *thread,
					     struct segment_function *function, int64_t net,
					     uint64_t inner_calls, uint64_t weight)
{
	struct segment_policy *policy = &function->policy;
	int64_t gross = net + ((int64_t)inner_calls * thread->costs->untimed >> SEGMENT_COST_BITS);
	uint64_t cost;

	/* Its own enter probe's samples are in the count too, so count probes rather than calls. */
	policy->inner_probes += weight * (2 * inner_calls + 1);
	policy->gross += weight * (gross < 0 ? 0 : gross);
	if (policy->samples >= TRUSTED_SAMPLES)
		cost = (policy->gross << (SEGMENT_COST_BITS + 1)) / policy->inner_probes *
		       policy->probe_samples / policy->samples;
	else if (thread->tree->sampled_ticks >
		 TRUSTED_SAMPLES * (uint64_t)thread->tree->sample_period)
		cost = (thread->tree->sampled_probes << SEGMENT_COST_BITS) /
		       (thread->untimed_calls | 1);
	else
		cost = thread->costs->untimed;
	cost -= samples_hidden_work(cost);
	net = gross - (int64_t)(inner_calls * cost >> SEGMENT_COST_BITS);

	/* Where probes are nearly all of it the difference is lost, but the calls did cost
	 * something. */
	return net > gross / LEAST_OWN_SHARE ? net : gross / LEAST_OWN_SHARE;
}

void percall_policy_set_sampling(struct record_thread *thread, bool sampling)
{
	thread->sampling = sampling;
	thread->pace.calm_reviews = 0;
	percall_sampler_watch(thread);
}

static uint64_t all_calls(const struct record_thread *thread)
{
	return thread->timed_calls + thread->untimed_calls;
}

static unsigned int wanted_hz(const struct record_thread *thread)
{
	const struct record_pace *pace = &thread->pace;
	uint64_t probes = thread->tree->sampled_probes - pace->review_probes;

	/* A burst of calls is often followed by a long one, in which no probe could slow them
	 * again. */
	if (thread->sampler.hz < SLOW_HZ ||
	    thread->tree->sampled_ticks > FAST_SECONDS * thread->counters->plan->tick_hz)
		return SLOW_HZ;
	/* Changing costs a system call or two, so it takes more to leave than to stay. */
	if (thread->sampler.hz == FAST_HZ)
		probes *= 2;
	return probes * VERY_HOT_SHARE > thread->last_ticks - pace->review_ticks ? FAST_HZ
										 : SLOW_HZ;
}

static void start_sampler(struct record_thread *thread)
{
	percall_policy_set_sampling(thread, true);
	percall_sampler_start(thread, wanted_hz(thread));
	if (!thread->sampler.period)
		record_trouble(thread, SEGMENT_NO_SAMPLER);
}

static void stop_sampler(void *context)
{
	percall_policy_stop(context);
}

void percall_policy_note_fibers(struct record_thread *thread)
{
	thread->has_fibers = true;
	if (!thread->sampler.period || thread->sampler.ring)
		return;
	percall_clock_stop(thread);
	percall_shield_for(thread->header, stop_sampler, thread);
}

void percall_policy_pace(struct record_thread *thread)
{
	struct record_pace *pace = &thread->pace;
	uint64_t passed = thread->last_ticks - pace->upkeep_ticks;
	uint64_t timed = thread->timed_calls - pace->upkeep_timed;
	uint64_t budget = passed / ticks(thread, COSTS_PER_SUBSET_CALL);

	update_cost(thread);
	pace->upkeep_ticks = thread->last_ticks;
	pace->upkeep_timed = thread->timed_calls;
	if (thread->header->settings.mode == SEGMENT_EXACT || thread->outer)
		return;
	if (!thread->sampling) {
		pace->credit += passed / ticks(thread, COSTS_PER_CREDIT) - timed;
		if (pace->credit > FULL_CREDIT)
			pace->credit = FULL_CREDIT;
		if (pace->credit < 0) {
			start_sampler(thread);
			percall_policy_review(thread);
		}
	} else if (timed > budget && pace->interval < ticks(thread, MOST_INTERVAL)) {
		pace->interval += pace->interval / 4 + 1;
	} else if (timed < budget / 2 && pace->interval > ticks(thread, LEAST_INTERVAL)) {
		pace->interval -= pace->interval / 8;
	}
}

void percall_policy_review(struct record_thread *thread)
{
	struct record_pace *pace = &thread->pace;
	uint64_t calls = all_calls(thread) - pace->review_calls;
	uint64_t passed = thread->last_ticks - pace->review_ticks;

	if (thread->sampling) {
		bool calm = calls < passed / ticks(thread, 2 * COSTS_PER_CREDIT);

		pace->calm_reviews = calm ? pace->calm_reviews + 1 : 0;
		if (pace->calm_reviews == CALM_REVIEWS) {
			pace->credit = FULL_CREDIT / 4;
			percall_shield_for(thread->header, stop_sampler, thread);
			percall_sampler_start(thread, QUIET_HZ);
		} else if (passed > thread->counters->plan->tick_hz / REVIEW_HZ &&
			   percall_sampler_outdated(thread, wanted_hz(thread))) {
			start_sampler(thread);
		}
	} else if (thread->sampler.period && pace->switches > QUIET_SWITCHES) {
		percall_shield_for(thread->header, stop_sampler, thread);
	}
	pace->switches = 0;
	memory_copy(thread->first_values, thread->last_values, sizeof(thread->first_values));
	pace->review_ticks = thread->last_ticks;
	pace->review_calls = all_calls(thread);
	pace->review_probes = thread->tree->sampled_probes;
}

void percall_policy_start(struct record_thread *thread)
{
	uint64_t now = percall_ticks_exit(thread->counters).ticks;

	thread->timed_calls = thread->untimed_calls = 0;
	thread->pace = (struct record_pace){
		.credit = FULL_CREDIT,
		.random = percall_timer() ^ (uintptr_t)thread,
		.upkeep_ticks = now,
		.review_ticks = now,
		.turn_ticks = now,
		.review_probes = thread->tree->sampled_probes,
		.most_stride_bits = MOST_STRIDE_BITS,
		.mark = thread->pace.mark,
	};
	update_cost(thread);
	thread->pace.interval = ticks(thread, 16 * LEAST_INTERVAL);
	percall_policy_set_sampling(thread, false);
	if (thread->header->settings.mode == SEGMENT_AUTO && !thread->outer &&
	    percall_process->recorders <= QUIET_THREADS)
		percall_sampler_start(thread, QUIET_HZ);
}

void percall_policy_stop(struct record_thread *thread)
{
	percall_sampler_stop(thread);
	percall_policy_set_sampling(thread, false);
}
