/* SPDX-License-Identifier: MIT */
/* What the recorder keeps for each thread, outside the segment. A forked child finds it zeroed. */
#ifndef LIB_RECORD_THREAD_H
#define LIB_RECORD_THREAD_H

#include "lib/counter/counter.h"
#include "lib/record/record.h"

#include <stddef.h>

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/* The code that times calls. Like RECORD_PROBE, but its cost is known without samples. */
#define RECORD_TIMING __attribute__((section("percall_timing")))

#define RECORD_WAYS 16

/* In a new node: matches no real distance, since those are multiples of 8, or 1 more. */
#define RECORD_NO_GAP 0x80000003U

/**
 * struct record_cost - what one kind of probe adds to one event, by calibration
 * @inner:	to the call that is timed; [1] if it is one of a subset, which the CPU does not
 * foresee
 * @outer:	to that call's caller
 * @untimed:	a call that is only counted; in fixed point
 * @paused:	the ticks of a timed call during which the clocks stand still
 */
struct record_cost {
	int32_t inner[2];
	int32_t outer;
	int32_t untimed;
	int32_t paused;
};

/**
 * struct record_clock - one event as the program alone would see it
 * @now:	stands still in probes, and while the stack is parked
 * @local:	stands still in whole calls too, as seen from outside them
 */
struct record_clock {
	int64_t now;
	int64_t local;
};

/* The clocks that go with one stack. Past slot 0 they are kept only with hot.many. */
struct record_clocks {
	uint64_t calls; /* untimed ones */
	uint64_t off_cpu;
	uint32_t timed_calls;
	struct record_clock slots[SEGMENT_MAX_SLOTS];
};

/* A hash table from two words to a third, which is never 0. */
struct record_map {
	struct record_map_entry {
		uintptr_t first, second, value;
	} *entries;
	uint32_t room, count;
};

/**
 * struct record_sampler - see sampler.h
 * @period:	ticks between samples; 0 while there is no sampler
 * @cost:	ticks that each takes from the program
 * @ring:	perf's, or NULL when a timer signal fills in @address and counts @signals
 * @dropped:	the kernel may have left samples out since they were last taken
 * @overflows:	further mappings of @ring, which keep the samplers of hardware events alive
 */
struct record_sampler {
	uint64_t period;
	uint64_t cost;
	void *ring;
	void *overflows[PERCALL_MAX_EVENTS];
	uint64_t tail;
	bool dropped;
	unsigned int hz;
	int timer;
	uint32_t signals, signals_seen;
	uintptr_t address;
};

/* See policy.c. All times are the thread's ticks. */
struct record_pace {
	uint64_t cost;
	uint64_t interval;
	int64_t credit;
	uint64_t random;
	uint64_t upkeep_ticks, upkeep_timed;
	uint64_t review_ticks, review_calls, review_probes;
	uint64_t turn_ticks;
	uint32_t causes[SEGMENT_CAUSES];
	uint32_t most_stride_bits;
	uint32_t calm_reviews;
	uint32_t upkeeps;
	uint32_t switches;
	uint32_t mark;
};

/**
 * struct record_thread - one thread's recorder
 * @calm:	what a probe puts back in hot.seen when it is done
 * @taken:	the alarm's word, as of the latest samples that were taken
 * @epoch_now:	the header's epoch; a rehearsal has its own, so as never to be stopped halfway
 * @anchor:	the innermost call that is timed for itself, which is charged as time passes
 * @last_ticks:	as of the latest read of the counters
 * @first_values: the counters at the latest review, to tell their rates
 * @special:	not 0 if this is a nested recorder, or has @stolen ticks to take off
 * @upkeep_at:	the ticks at which to see to the things that are not urgent
 * @nothing_owed: what the tree's @owed points to while it owes nothing
 * @sampling:	1 while only a subset of calls is timed
 * @way:	that of the latest probe, which @costs are for
 * @paused:	the clocks stand still until percall_clock_resume()
 * @busy_since_calm: the samples that are waiting came while a probe was at work
 * @has_fibers:	it has been seen to switch stacks
 * @turn:	counts the changes of turn, and each loss of a counter
 * @samples:	how many it has taken
 * @outer:	the recorder whose probes were interrupted by the signal handlers that use this one
 * @changing:	the lock for starting and stopping it, which another thread may do
 * @unwatched:	its thread will end, or has ended, without giving it back
 * @older:	the next in the process's list of outermost recorders
 * @stolen:	ticks that @nested has accounted for, and that this one must not charge
 */
struct record_thread {
	struct record_hot hot;
	uint64_t calm;
	uint32_t taken;
	const volatile uint32_t *epoch_now;
	struct segment_header *header;
	char *base;
	uint32_t epoch;
	uint32_t generation;
	uint8_t sampling;
	bool paused, evicted, busy_since_calm, has_fibers;
	struct percall_counters *counters;
	struct segment_tree *tree;
	struct segment_node *anchor;
	struct segment_figures *anchor_figures;
	const struct record_way *way;
	const struct record_cost *costs;
	uint64_t last_ticks;
	uint64_t special;
	uint64_t upkeep_at;
	uint64_t trace_ticks;
	uint64_t timed_calls, untimed_calls;
	uint64_t nothing_owed;
	uint16_t turn;
	uint16_t samples;
	uint32_t slots;
	struct record_clocks clocks;
	uint64_t last_values[PERCALL_MAX_EVENTS];
	uint64_t first_values[PERCALL_MAX_EVENTS];

	struct record_stack *stack, *spare_stack;
	struct own_stack *own_stack;
	struct record_pace pace;
	struct record_sampler sampler;
	void *retired_ring;
	struct record_thread *outer, *nested;
	uint64_t stolen;

	/* The tree, and the memory for it. */
	struct segment_node *root;
	struct segment_node_block *block;
	uint32_t nodes;
	struct record_map map;
	uint32_t owned_blocks, spare_blocks;
	uint32_t free_at, free_end;

	uint32_t heartbeat;
	uint64_t heartbeat_timer;
	uint32_t exit_rounds;
	int tid;
	bool unwatched;
	int changing;
	struct record_thread *next_unused, *older;
	struct percall_counters own_counters;
	struct segment_node *first_table[256];
};

#pragma GCC visibility push(hidden)

/* Probes that find this in percall_record_hot do nothing. */
extern struct record_hot percall_thread_silent;

/*
 * The recorder for a probe at @sp that could not simply go ahead: starts the thread, catches up
 * with the tool, or finds the recorder for a signal handler. NULL if nothing is to be recorded.
 */
struct record_thread *percall_thread_find(uintptr_t sp);

/* This thread's outermost recorder, if it has one; and the same if that is recording. */
struct record_thread *percall_thread_started(void);
struct record_thread *percall_thread_current(void);

/* A recorder that shares @outer's counters, with a tree that has @flags. Call it shielded. */
struct record_thread *percall_thread_beside(struct record_thread *outer, uint32_t flags);

/* Brings @thread to the header's epoch. Returns whether it is recording. Call it shielded. */
bool percall_thread_catch_up(struct record_thread *thread);

/* Gives up the counters and the open calls. The tree stays. Call it shielded, with @changing held.
 */
void percall_thread_stop(struct record_thread *thread);

/* Closes the calls of a thread that is ending, for the last time if @final. */
void percall_thread_end(bool final);

void percall_thread_before_fork(void);
void percall_thread_after_fork(void);

#pragma GCC visibility pop

static inline void *segment_at(const struct record_thread *thread, uint32_t offset)
{
	return thread->base + offset;
}

static inline uint32_t segment_offset(const struct record_thread *thread, const void *record)
{
	return (const char *)record - thread->base;
}

static inline struct segment_function *function_of(const struct record_thread *thread,
						   const struct segment_node *node)
{
	return segment_at(thread, node->function);
}

static inline uintptr_t frame_sp(const struct record_frame *frame)
{
	return frame->sp & ~(RECORD_TAIL | RECORD_TIMED);
}

/* Pays the histogram that is owed a call, and owes one to @weight instead. */
PERCALL_INLINE void record_owe(struct record_thread *thread, uint64_t *weight)
{
	uint64_t *owed = (uint64_t *)thread->tree->owed;

	/* In this order, a reader may miss the call for a moment, but never sees it twice. */
	thread->tree->owed = (uintptr_t)weight;
	percall_barrier();
	++*owed;
}

static inline void record_trouble(struct record_thread *thread, enum segment_trouble trouble)
{
	if (!(thread->header->troubles & trouble))
		__atomic_fetch_or(&thread->header->troubles, trouble, __ATOMIC_RELAXED);
}

/* This thread's recorder. Unless its hot.seen says that it is recording, only @hot may be read. */
PERCALL_INLINE struct record_thread *record_own(void)
{
	return (struct record_thread *)(percall_record_hot ?: &percall_thread_silent);
}

/* Claims the recorder for a probe at @sp, until record_release(). NULL: there is nothing to do. */
PERCALL_INLINE struct record_thread *record_claim(uintptr_t sp)
{
	struct record_thread *thread = record_own();

	if (unlikely((int64_t)thread->hot.seen <= 0 || *thread->epoch_now != thread->epoch)) {
		thread =
			*percall_recording & 1 || thread->hot.seen ? percall_thread_find(sp) : NULL;
		if (!thread)
			return NULL;
	}
	thread->hot.seen = ~sp;
	percall_barrier();
	/* A signal handler may have stopped the recorder just before it was claimed. */
	if (unlikely(!thread->calm)) {
		thread->hot.seen = 0;
		return NULL;
	}
	return thread;
}

PERCALL_INLINE void record_release(struct record_thread *thread)
{
	percall_barrier();
	thread->hot.seen = thread->calm;
}

#endif
