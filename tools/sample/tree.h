/* SPDX-License-Identifier: MIT */
/* The call paths of every thread, into which stacks are folded as they arrive. */
#ifndef TOOLS_SAMPLE_TREE_H
#define TOOLS_SAMPLE_TREE_H

#include <glib.h>

#include "tools/util/index.h"

/*
 * In @parent, with a thread's slot: the node is a root. In @function: it is an edge that folds
 * back.
 */
#define NODE_FLAG (1U << 31)

/* The function of the root that pairs of caller and callee hang under, once the tree is full. */
#define NODE_MERGED (NODE_FLAG - 1)

/* Parents come before their children. */
struct node {
	uint32_t parent, function;
};

/* The samples of one event that ended in one node. */
struct tally {
	uint64_t count, weight;
	double squares;
};

struct tree {
	struct node *nodes;
	struct tally *tallies; /* @columns for each node */
	uint32_t count, room, limit, columns;
	struct index index;
	GArray *trail;
};

void tree_init(struct tree *tree, uint32_t columns, uint32_t limit);
void tree_clear(struct tree *tree);

/* Adds a stack of @depth functions, outermost first; @depth is 1 or more. */
void tree_add(struct tree *tree, uint32_t slot, const uint32_t *functions, size_t depth,
	      uint32_t column, uint64_t weight);

#endif
