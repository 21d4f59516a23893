/* SPDX-License-Identifier: MIT */
/*
 * The reader's copy of a segment's shape. The process can write anything into the segment at any
 * time, so each offset is checked where it is followed, and is read once.
 */
#ifndef TOOLS_LIVE_INTERNAL_H
#define TOOLS_LIVE_INTERNAL_H

#include "lib/record/segment.h"
#include "tools/live/live.h"
#include "tools/profile/profile.h"
#include "tools/symbols/symbols.h"

#define READ_ONCE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

struct live_module {
	struct binary *binary; /* NULL if the file is gone, or is no longer the one that ran */
	char *path, *build_id;
	uint64_t bias;
};

/* A function's figures for one event over the whole process, for estimate.c. */
struct live_totals {
	double calls, probes;
	double measured, timed, sampled, variance, period, doubt;
	double weights, prior;
	double turn_count, turn_measure;
	double self, self_variance, trust;
	bool user_samples;
};

/**
 * struct live_function - one function, in every tree of the process
 * @address:	in the process; 0 for a site
 * @hidden:	left out by the filter
 * @whole:	a site that stands for the function that holds it
 * @echoes:	and that function has a probe of its own
 * @index:	in the profile that is being filled, or PROFILE_NONE
 */
struct live_function {
	const struct live_module *module;
	uint64_t key, address;
	const char *name, *signature, *module_name, *file;
	uint32_t line;
	bool hidden, whole, echoes;
	uint32_t index;
	struct live_totals totals;
};

/* What never changes about a node. Parents and contexts come before it in its tree. */
struct live_node {
	uint32_t offset;
	uint32_t parent, context; /* indexes; PROFILE_NONE for no parent */
	uint32_t flags;
	struct live_function *function;
};

/* A struct segment_function. */
struct live_record {
	uint32_t offset;
	struct live_function *function;
};

/**
 * struct live_pending - what a thread has spent since its last probe, which it cannot publish
 * @timer:	the tree's timer that this goes with
 */
struct live_pending {
	uint64_t timer;
	uint64_t ticks, wall;
	bool fresh;
};

struct live_tree {
	uint32_t offset;
	uint32_t block, in_block; /* where the nodes that are known end */
	GArray *nodes, *records;
	struct live_pending pending;
	char *name;
};

/**
 * struct live - see live.h
 * @size:	the bytes that are mapped, and @used those that the process has taken
 * @settings:	a checked copy
 * @index:	for each 64 bytes, the place of the node or record there in its tree's array
 * @outside:	stands for the code outside every probe
 * @leased:	this tool keeps the recording going
 */
struct live {
	pid_t pid;
	int fd;
	char *base;
	struct segment_header *header;
	uint32_t size, used;
	struct segment_settings settings;
	uint32_t generation, slots;
	uint64_t start_timer, start_ns;
	struct filter *filter;
	bool leased, lapsed, ended;
	unsigned int serial;
	int64_t polled_us;

	GHashTable *modules, *functions_by_key, *trees_by_offset;
	uint32_t nr_modules;
	GPtrArray *trees, *functions;
	GStringChunk *strings;
	struct live_function *outside;
	uint32_t *index;
	uint32_t nr_index;
	uint64_t nr_nodes;
	uint64_t last_timer;
};

/* The record of @bytes at @offset, or NULL if it cannot be one. */
static inline const void *live_at(const struct live *live, uint32_t offset, size_t bytes)
{
	if (offset < SEGMENT_HEADER_BYTES || offset % 8 || offset + bytes > live->used)
		return NULL;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a segment in use is mapped */
	return live->base + offset;
}

#define LIVE_AT(live, type, offset) ((const type *)live_at(live, offset, sizeof(type)))

static inline const struct segment_tree *live_shared_tree(const struct live *live,
							  const struct live_tree *tree)
{
	return (const void *)(live->base + tree->offset);
}

static inline double live_ns(const struct live *live, double ticks)
{
	return ticks * 1e9 / live->settings.plan.tick_hz;
}

/* For figures from the segment, which may be anything. */
static inline uint64_t live_count(double value)
{
	return value > 0 ? MIN(value + 0.5, 0x1p62) : 0;
}

/* segment.c: starts reading the segment behind @fd, which becomes the struct live's. */
struct live *live_open(pid_t pid, int fd, struct filter *filter, GError **error);
uint64_t live_timer(const struct segment_settings *settings);

/* find.c: the segment of @pid as a new descriptor, or -1. */
int live_find(pid_t pid, GError **error);

/* shape.c: catches up with the trees, nodes and modules that the process has added. */
void live_shape_update(struct live *live);
void live_trees_update(struct live *live);
void live_tree_free(struct live_tree *tree);
uint32_t live_node_index(const struct live *live, const struct live_tree *tree, uint32_t offset);

/* names.c */
void live_modules_update(struct live *live);
void live_module_free(struct live_module *module);
const struct live_module *live_module(struct live *live, uint32_t offset);
struct live_function *live_function(struct live *live, uint32_t offset);
uint32_t live_function_index(struct live_function *function, struct profile *profile);

/* pending.c */
void live_poll_threads(struct live *live);
struct live_pending live_pending(const struct live *live, const struct live_tree *tree);

/* notes.c */
void live_add_notes(const struct live *live, struct profile *profile);

#endif
