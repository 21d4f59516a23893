/* SPDX-License-Identifier: MIT */
/*
 * The segment: the shared memory in which one process records, and from which tools read.
 *
 * It is a header, then blocks that threads take as they need them. Each thread writes only its own
 * tree, and fills a record before it links or counts it, so a reader needs no lock. Records name
 * each other by their offset in the segment, where 0 means none; the few pointers that probes
 * follow are valid in the process alone, and a reader takes @base off them. A reader trusts
 * nothing.
 */
#ifndef LIB_RECORD_SEGMENT_H
#define LIB_RECORD_SEGMENT_H

#include "lib/counter/plan.h"
#include "lib/record/bucket.h"

#define SEGMENT_NAME "percall"
#define SEGMENT_MAGIC 0x6c6c6163726570ULL
#define SEGMENT_VERSION 2
#define SEGMENT_HEADER_BYTES 65536U /* a whole number of pages on every machine */
#define SEGMENT_BLOCK_BYTES 4096U
#define SEGMENT_MAX_BYTES 0xffff0000U

#define SEGMENT_DEFAULT_PATHS 1000000U
#define SEGMENT_MAX_MODULES 8192
#define SEGMENT_PC_TABLES 8
#define SEGMENT_SPANS 262144U
#define SEGMENT_SLOW_CALLS 4
#define SEGMENT_CAUSES 3
#define SEGMENT_UNBALANCED 16
#define SEGMENT_LEASE_SECONDS 10
#define SEGMENT_SQUARE_SHIFT 4

/* Ticks, the other events, and for each turn a measure of how much ran during it. */
#define SEGMENT_MAX_SLOTS (2 * PERCALL_MAX_EVENTS)

/* Costs of probes are fixed-point numbers with this many binary places. */
#define SEGMENT_COST_BITS 8

enum segment_mode {
	SEGMENT_AUTO,
	SEGMENT_EXACT
};

/* What a process could not do. */
enum segment_trouble {
	SEGMENT_FULL = 1 << 0,	     /* some paths or histograms found no room */
	SEGMENT_NO_MEMORY = 1 << 1,  /* the process's own memory ran out */
	SEGMENT_TOO_DEEP = 1 << 2,   /* calls past RECORD_MAX_DEPTH were counted, and not timed */
	SEGMENT_NO_SAMPLER = 1 << 3, /* neither perf nor a timer gave samples */
	SEGMENT_EVICTED = 1 << 4,    /* a hardware counter was taken away for a while */
	SEGMENT_CONFINED = 1 << 5,   /* recording ended at a seccomp filter */
	SEGMENT_PREEMPTED = 1 << 6,  /* a thread left off when a signal handler switched stacks */
	SEGMENT_UNKNOWN_PROBES = 1 << 7, /* samples in some trampolines count as the program's */
};

/**
 * struct segment_settings - written by the tool, before it switches recording on
 * @bytes:	how much of the segment to use
 * @trace_ticks: the shortest call for the timeline, or 0 for no timeline
 * @leased:	recording stops when @heartbeat has stood still for SEGMENT_LEASE_SECONDS
 */
struct segment_settings {
	struct percall_plan plan;
	uint64_t trace_ticks;
	uint32_t bytes;
	uint32_t max_paths;
	uint32_t mode;
	uint32_t leased;
};

/* A PERCALL_BEGIN that was never ended, or a PERCALL_END with nothing to end. */
struct segment_unbalanced {
	uint64_t key;
	uint64_t times;
	uint32_t line;
	char name[100]; /* "" for an end */
	char file[200];
};

/**
 * struct segment_header - the start of a segment
 * @epoch:	odd while recording. When it changes, threads forget the calls that are open.
 * @generation:	when it changes, threads start new trees, with new @settings
 * @start_timer: when this generation began
 * @owner:	of an idle segment, the process that made it, by its own number
 * @used:	bytes handed out so far, of the @mapped ones; the mapping can grow to @room
 * @paths:	nodes in the trees of this generation
 * @trees:	the newest tree
 * @pcs:	hash tables of segment_pcs() struct segment_pc; one is added when the others are
 * crowded
 * @spans:	SEGMENT_SPANS of struct segment_span, a ring in which @nr_spans were written
 * @lost_threads: threads that could not record at all
 * @lost_calls:	calls that were not counted
 * @lost_samples: samples whose address found no room in @pcs
 */
struct segment_header {
	uint64_t magic;
	uint32_t version;
	uint32_t epoch;
	uint32_t generation;
	uint32_t heartbeat;
	uint64_t start_timer;
	struct segment_settings settings;

	/* Written by the process. */
	uint64_t base;
	int32_t owner;
	uint32_t used, mapped, room;
	uint32_t paths;
	uint32_t trees;
	uint32_t pcs[SEGMENT_PC_TABLES];
	uint32_t spans;
	uint32_t troubles;
	uint64_t nr_spans;
	uint64_t lost_threads;
	uint64_t lost_calls;
	uint64_t lost_samples;
	uint32_t unloads;
	uint32_t nr_modules;
	uint32_t modules[SEGMENT_MAX_MODULES];
	struct segment_unbalanced unbalanced[SEGMENT_UNBALANCED];
};

_Static_assert(sizeof(struct segment_header) <= SEGMENT_HEADER_BYTES, "the header has outgrown");

/* An ELF file that the process has loaded, or once had. */
struct segment_module {
	uint64_t start, end;
	uint64_t bias;
	uint32_t unloaded;
	uint32_t build_id_bytes;
	uint8_t build_id[32];
	char path[];
};

enum segment_node_flag {
	NODE_ROOT = 1 << 0,   /* stands for the time outside every probe */
	NODE_FOLDED = 1 << 1, /* counts calls; their time and callees go to @context */
	NODE_REPEAT = 1 << 2, /* its function is further up the path as well */
	NODE_MERGED = 1 << 3, /* past the cap: a caller (no parent), or a callee under one */
	NODE_LOOPS = 1 << 4,  /* its function is known to be in a loop of tail jumps */
};

/**
 * struct segment_node - one function on one path: all that a probe needs, in one cache line
 * @key:	see record.h; 0 once the code has been unloaded
 * @chain:	the next node in its bucket of the thread's hash table
 * @context:	the parent of whatever it calls: itself, unless it is folded or merged
 * @due:	the call with this number is the next to be timed
 * @gap:	with @gap_range, the stack distances from the caller that are known to be a real
 * call
 * @stride_bits: each call has a chance of 1 in 2 to this power of being timed
 * @figures:	made when a call is first timed or sampled
 */
struct segment_node {
	uintptr_t key;
	struct segment_node *parent;
	struct segment_node *chain;
	struct segment_node *context;
	uint64_t calls;
	uint64_t due;
	uint32_t gap;
	uint16_t gap_range;
	uint8_t flags;
	uint8_t stride_bits;
	uint32_t function;
	uint32_t figures;
};

_Static_assert(sizeof(struct segment_node) == 64, "a node is one cache line");

#define SEGMENT_BLOCK_NODES (SEGMENT_BLOCK_BYTES / sizeof(struct segment_node) - 1)

/* A tree's nodes, in the order of their making. */
struct segment_node_block {
	uint32_t next_owned; /* starts every block; the thread's own list */
	uint32_t next;
	uint32_t count;
	uint32_t padding[13];
	struct segment_node nodes[SEGMENT_BLOCK_NODES];
};

/**
 * struct segment_sum - one event on one path, net of the probes' calibrated cost
 * @charged:	what passed while this was the innermost call that is timed every time, including
 *		its callees that are not. [0] is from before the thread took samples, [1] since.
 * @subset:	the weighted cost of its calls that were timed as a subset, less the part that was
 *		charged further down. The reader moves that much here from the parent.
 * @sampled:	what the samples outside the probes stand for
 */
struct segment_sum {
	int64_t charged[2];
	int64_t subset;
	uint64_t sampled;
};

/**
 * struct segment_figures - what was measured on one path
 * @whole_calls: calls that were timed each for itself
 * @subset_calls: calls that were timed for others too, standing for @subset_weight in all
 * @subset_squares: the weighted squares of their ticks, shifted down by SEGMENT_SQUARE_SHIFT
 * @off_cpu:	timer ticks
 * @recent:	the length of its latest calls
 */
struct segment_figures {
	uint64_t whole_calls;
	uint64_t subset_calls;
	uint64_t subset_weight;
	uint64_t subset_squares;
	uint64_t off_cpu;
	uint32_t samples;
	uint32_t recent;
	struct segment_sum sums[];
};

/* Rows are BUCKETS_PER_ROW weights of 64 bits, made when first hit. */
struct segment_histogram {
	uint64_t min, max;
	uint32_t rows[BUCKET_ROWS];
};

struct segment_slow_call {
	uint64_t ticks;
	uint64_t off_cpu;
	uint64_t timer; /* at its end */
	uint32_t node;
	uint32_t causes;
};

/* The recorder's own notes on a function; see policy.c. */
struct segment_policy {
	uint64_t checked_ticks;
	uint32_t timed_calls;
	uint32_t stride_bits;
	uint64_t inner_probes, gross;
	uint32_t samples, probe_samples;
	uint32_t mark;
	uint32_t padding;
};

/**
 * struct segment_function - one function in one tree
 * @probe:	where its enter probe returns to
 * @module:	the struct segment_module that holds @key, if any
 * @name:	this and the next three are strings, for a site
 * @site_flags:	PERCALL_SITE_*
 * @way:	which kind of probe it has
 * @loops:	its calls end when they jump to another function; see tail.h
 * @merged:	its node as a caller among the merged paths
 * @histograms:	one for each event, then one for the ticks of the calls that each cause disturbed
 */
struct segment_function {
	uint64_t key;
	uint64_t probe;
	uint32_t module;
	uint32_t name, signature, module_name, file;
	uint32_t line;
	uint16_t site_flags;
	uint8_t way;
	uint8_t loops;
	uint32_t merged;
	struct segment_policy policy;
	uint64_t slow_threshold;
	struct segment_slow_call slow_calls[SEGMENT_SLOW_CALLS];
	uint32_t histograms[];
};

enum segment_tree_flag {
	TREE_ENDED = 1 << 0,
	TREE_HIDDEN = 1 << 1, /* used for calibration */
	TREE_NESTED = 1 << 2, /* holds the signal handlers that interrupted its thread's probes */
	TREE_USER_SAMPLES = 1 << 3, /* its samples leave out the time in the kernel */
};

/**
 * struct segment_overflows - the samples of one hardware event in one tree
 * @period:	events between the latest samples; 0 if it was never sampled
 * @probes:	what the samples in the inline probes stand for
 */
struct segment_overflows {
	uint64_t period;
	uint64_t probes;
};

/**
 * struct segment_tree - one thread's paths
 * @next:	the tree made before it
 * @generation:	a reader ignores a tree of any but the header's
 * @folded:	threads that had this tree before and ended
 * @lacks:	a bit for each event that its thread could not count
 * @anchor:	the node that is being charged, and @timer when it last was
 * @ticks:	what its threads have spent on a CPU up to @timer, probes included
 * @cpu_ns:	the kernel's CPU clock for its thread, as of when @ticks was @cpu_ticks
 * @overhead:	the part of @ticks that went on timing calls, taking samples and upkeep
 * @untimed_cost: the part that the other probes took, by calibration
 * @sampled_probes: the same by the samples, out of @sampled_ticks
 * @sample_period: ticks between the latest samples
 * @owed:	points to a weight in a histogram that lacks the latest call so far
 * @overflows:	by event; those of ticks are the fields above
 */
struct segment_tree {
	uint32_t next;
	uint32_t generation;
	uint32_t flags;
	int32_t tid;
	uint32_t folded;
	uint32_t blocks;
	uint16_t lacks;
	uint8_t source;
	uint8_t causes;
	int32_t error;
	char name[16];
	uint32_t anchor;
	uint32_t sample_period;
	uint64_t timer;
	uint64_t owed;
	uint64_t ticks;
	uint64_t cpu_ns, cpu_ticks;
	int64_t overhead;
	uint64_t untimed_cost;
	uint64_t sampled_probes;
	uint64_t sampled_ticks;
	struct segment_overflows overflows[PERCALL_MAX_EVENTS];
};

struct segment_pc {
	uint64_t address;
	uint32_t module;
	uint32_t samples;
};

struct segment_span {
	uint32_t tree;
	uint32_t function;
	uint64_t depth;
	uint64_t start, end; /* timer */
};

/* The number of entries in the header's @pcs[@table]. */
static inline uint32_t segment_pcs(unsigned int table)
{
	return 1024U << 2 * table;
}

static inline unsigned int segment_slots(const struct percall_plan *plan)
{
	return plan->count + (plan->turns > 1 ? plan->turns : 0);
}

#endif
