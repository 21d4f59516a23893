/* SPDX-License-Identifier: MIT */
/* What the sources keep for a thread. Private to the counter layer. */
#ifndef LIB_COUNTER_STATE_H
#define LIB_COUNTER_STATE_H

#include "lib/counter/plan.h"

#define PERCALL_MAX_PERF_COUNTERS 24

struct perf_event_mmap_page;

/**
 * struct percall_switches - how much of the ring of switch records has been accounted for
 * @tail:	the position in the ring
 * @in_ns:	when the thread last came onto a CPU
 * @running_ns:	its time on a CPU until then
 * @voluntary:	switches in which it gave up the CPU
 * @involuntary: those in which it was preempted
 */
struct percall_switches {
	uint64_t tail;
	uint64_t in_ns;
	uint64_t running_ns;
	uint64_t voluntary;
	uint64_t involuntary;
};

/* The perf events that count on one type of core. @fd is -1 if they are read by instruction. */
struct percall_perf_group {
	uint64_t id;
	int fd;
	uint8_t first;
	uint8_t count;
};

struct percall_perf_state {
	const volatile struct perf_event_mmap_page *switch_ring;
	const volatile struct perf_event_mmap_page *fault_ring;
	struct percall_switches switches;
	uint64_t involuntary_at_open;
	uint64_t left_out[PERCALL_MAX_EVENTS];
	uint8_t group_count;
	uint8_t counter_count;
	struct percall_perf_group groups[PERCALL_MAX_CORE_TYPES];
	struct percall_perf_counter counters[PERCALL_MAX_PERF_COUNTERS];
};

/**
 * struct percall_clock_state - the source that needs nothing
 * @lag:	the timer less the thread's CPU clock, at the latest comparison
 * @preemptions: the kernel's count, at the latest one that found time missing
 */
struct percall_clock_state {
	uint64_t lag;
	uint32_t preemptions;
};

/**
 * struct percall_module_state - the source that uses percall.ko
 * @ticks_offset: the one in the slot of ticks, so that all ways of reading agree
 * @hardware:	a bit for each slot that takes a counter
 * @in_ns:	a bit for each slot of ticks that is wanted in ns
 */
struct percall_module_state {
	const volatile struct percall_page *page;
	const volatile __u64 *ticks_offset;
	uint16_t hardware;
	uint16_t in_ns;
};

/**
 * struct percall_source_state - the state of whichever source is in use
 * @ticks_per_ns: with 32 bits of fraction
 * @ns_per_tick: the same
 * @software:	a bit for each counted event that is not a perf event
 * @kinds:	a bit for each of their kinds
 * @kind_of:	the kind of each of them
 * @fallback:	why the planned source did not open, or 0
 * @hybrid:	the perf events are bound to types of core
 * @by_syscall:	reading makes a system call
 */
struct percall_source_state {
	uint64_t ticks_per_ns;
	uint64_t ns_per_tick;
	uint16_t software;
	uint16_t kinds;
	uint8_t kind_of[PERCALL_MAX_EVENTS];
	int fallback;
	bool hybrid;
	bool by_syscall;
	union {
		struct percall_module_state module;
		struct percall_perf_state perf;
		struct percall_clock_state clock;
	};
};

#endif
