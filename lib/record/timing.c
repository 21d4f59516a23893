// SPDX-License-Identifier: MIT
#include "lib/record/timing.h"
#include "lib/counter/sys.h"
#include "lib/record/memory.h"
#include "lib/record/samples.h"
#include "lib/record/tree.h"
#include "lib/record/upkeep.h"

#include <time.h>

/* Under 100 microseconds, a difference between the two clocks may be only drift. */
#define LEAST_STEAL_HZ 10000

/*
 * A turn's share of a path is by ticks, with each stretch between two probes counted as a
 * millisecond longer. So short calls, whose ticks are mostly doubt, are scaled by their number.
 */
#define STRETCH_HZ 1000

static uint64_t ticks_in(uint64_t hz, uint64_t ns)
{
	return ns / PERCALL_NS_PER_SECOND * hz +
	       ns % PERCALL_NS_PER_SECOND * hz / PERCALL_NS_PER_SECOND;
}

static bool read_cpu_clock(struct record_thread *thread)
{
	struct timespec cpu;

	if (percall_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &cpu))
		return false;
	thread->tree->cpu_ns = cpu.tv_sec * PERCALL_NS_PER_SECOND + cpu.tv_nsec;
	thread->tree->cpu_ticks = thread->tree->ticks;
	return true;
}

static bool is_nested(const struct record_thread *thread)
{
	return thread->tree->flags & TREE_NESTED;
}

static int64_t untimed_cost(const struct record_cost *cost, uint64_t calls)
{
	return (int64_t)calls * cost->untimed >> SEGMENT_COST_BITS;
}

static void charge_off_cpu(struct record_thread *thread, struct segment_node *running, int64_t off)
{
	if (off <= 0)
		return;
	/* Without word of each switch, it may have been any call since the last read. */
	if (thread->sampling && !thread->sampler.ring)
		running = thread->anchor;
	figures_or_anchors(thread, running)->off_cpu += off;
	thread->clocks.off_cpu += off;
	thread->pace.switches++;
}

RECORD_TIMING int64_t percall_clock_unusual(struct record_thread *thread, struct percall_time now,
					    int64_t net, struct segment_node *running)
{
	uint64_t calls = thread->hot.calls, passed = now.ticks - thread->last_ticks;
	int64_t cost = untimed_cost(thread->costs, calls);
	int64_t off = now.timer - thread->tree->timer - passed;

	thread->hot.calls = 0;
	thread->clocks.calls += calls;
	thread->untimed_calls += calls;
	thread->tree->untimed_cost += cost;
	net -= cost;
	if (likely(!thread->special && !off))
		return net;

	if (is_nested(thread)) {
		if (thread->outer->calm == SEEN_PLAIN)
			thread->outer->upkeep_at = 0;
		if (thread->anchor == thread->root)
			return 0; /* between handlers, the time is the outer recorder's */
		if (!thread->outer->paused) {
			thread->outer->stolen += passed;
			thread->outer->special = true;
		}
	}
	charge_off_cpu(thread, running, off);
	net -= thread->stolen;
	thread->stolen = 0;
	thread->special = is_nested(thread);
	return net;
}

static void note_eviction(struct record_thread *thread)
{
	thread->evicted = true;
	thread->turn++;
	record_trouble(thread, SEGMENT_EVICTED);
}

static uint64_t charge_all(struct record_thread *thread, enum clock_edge edge)
{
	const struct percall_plan *plan = thread->counters->plan;
	uint64_t values[PERCALL_MAX_EVENTS], calls, passed;
	struct percall_time now;
	int64_t before;
	int err;

	percall_fence();
	err = percall_counters_read(thread->counters, values, &now.timer);
	now.ticks = values[0];
	calls = thread->hot.calls;
	before = thread->clocks.slots[0].now;
	passed = clock_charge(thread, now, edge, thread->hot.top->context);
	if (err)
		note_eviction(thread);
	if (thread->evicted || (is_nested(thread) && thread->anchor == thread->root))
		return passed;

	for (unsigned int i = 1; i < plan->count; i++)
		if (thread->counters->counted & 1U << i)
			clock_add(thread, i,
				  values[i] - thread->last_values[i] -
					  edge_cost(&thread->costs[i], edge) -
					  untimed_cost(&thread->costs[i], calls));
	if (plan->turns > 1)
		clock_add(thread, plan->count + thread->counters->turn,
			  thread->clocks.slots[0].now - before + plan->tick_hz / STRETCH_HZ);
	return passed;
}

void percall_clock_take_off(struct record_thread *thread, uint64_t ticks)
{
	clock_add(thread, 0, -ticks);
	charge_off_cpu(thread, thread->hot.top->context, ticks);
	thread->tree->ticks -= ticks;
	thread->tree->cpu_ticks -= ticks;
}

/*
 * A hypervisor that takes the CPU away tells no counter, but the kernel's CPU clock leaves it out.
 * Any such pause of note ends in upkeep, and lies within the @passed ticks just charged.
 */
static uint64_t take_off_steal(struct record_thread *thread, uint64_t passed)
{
	struct segment_tree *tree = thread->tree;
	uint64_t hz = thread->counters->plan->tick_hz, before_ns = tree->cpu_ns;
	uint64_t ticks = tree->ticks - tree->cpu_ticks;
	int64_t stolen;

	if (!read_cpu_clock(thread))
		return 0;
	stolen = ticks - ticks_in(hz, tree->cpu_ns - before_ns);
	if (stolen < (int64_t)(hz / LEAST_STEAL_HZ) || passed < (uint64_t)stolen / 2)
		return 0;
	if ((uint64_t)stolen > passed)
		stolen = passed;
	percall_clock_take_off(thread, stolen);
	return stolen;
}

void percall_clock_tend(struct record_thread *thread, uint64_t passed)
{
	thread->paused = true;
	record_owe(thread, &thread->nothing_owed);
	/* A child of vfork() borrows this recorder, but has its own clock and could not lend a
	 * sampler. */
	if (thread->last_ticks >= thread->upkeep_at &&
	    percall_syscall(SYS_gettid) != thread->tree->tid)
		thread->upkeep_at =
			thread->last_ticks + thread->counters->plan->tick_hz / LEAST_STEAL_HZ;
	if (thread->last_ticks >= thread->upkeep_at)
		passed -= take_off_steal(thread, passed);
	if (thread->sampler.period)
		percall_samples_take(thread, passed);
	if (thread->last_ticks >= thread->upkeep_at)
		percall_upkeep(thread);
}

RECORD_TIMING void percall_clock_stop_at(struct record_thread *thread, enum clock_edge edge)
{
	if (thread->paused)
		return;
	percall_clock_tend(thread,
			   thread->hot.many
				   ? charge_all(thread, edge)
				   : clock_charge(thread, percall_ticks_exit(thread->counters),
						  edge, thread->hot.top->context));
}

RECORD_TIMING void percall_clock_resume(struct record_thread *thread)
{
	struct segment_tree *tree = thread->tree;
	struct percall_time now;

	if (clock_alarmed(thread))
		percall_samples_discard(thread);
	thread->paused = false;
	if (thread->hot.many) {
		if (percall_counters_read(thread->counters, thread->last_values, &now.timer))
			note_eviction(thread);
		percall_fence();
		now.ticks = thread->last_values[0];
	} else {
		now = percall_ticks_enter(thread->counters);
	}
	tree->overhead += now.ticks - thread->last_ticks;
	tree->ticks += now.ticks - thread->last_ticks;
	tree->timer = now.timer;
	thread->last_ticks = now.ticks;
}

void percall_clock_start(struct record_thread *thread)
{
	thread->hot.calls = thread->stolen = 0;
	thread->special = is_nested(thread);
	thread->evicted = false;
	read_cpu_clock(thread);
	thread->last_ticks = percall_ticks_exit(thread->counters).ticks;
	percall_clock_resume(thread);
	memory_copy(thread->first_values, thread->last_values, sizeof(thread->first_values));
}

void percall_clock_charge_past(struct record_thread *thread)
{
	uint64_t ticks = ticks_in(thread->counters->plan->tick_hz, thread->tree->cpu_ns);

	clock_add(thread, 0, ticks);
	thread->tree->ticks += ticks;
	thread->tree->cpu_ticks += ticks;
	percall_clock_resume(thread);
}
