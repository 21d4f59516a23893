/* SPDX-License-Identifier: MIT */
/* A thread's tree of call paths. */
#ifndef LIB_RECORD_TREE_H
#define LIB_RECORD_TREE_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* Empties the tree for the header's generation. */
bool percall_tree_start(struct record_thread *thread);

/* The record of the function @key, or NULL; and the same, made if need be and if there is room. */
struct segment_function *percall_tree_known(const struct record_thread *thread, uintptr_t key);
struct segment_function *percall_tree_function(struct record_thread *thread, uintptr_t key,
					       unsigned int way);

/* The node that counts calls of @key from @parent, made if need be. NULL if there is no room. */
struct segment_node *percall_tree_child(struct record_thread *thread, struct segment_node *parent,
					uintptr_t key, unsigned int way);

/* Gives @node its figures. NULL if there is no room. */
struct segment_figures *percall_tree_add_figures(struct record_thread *thread,
						 struct segment_node *node);

/* Keeps every thread's probes from taking new code in this range for what was there before. */
void percall_tree_forget(struct segment_header *header, uintptr_t start, uintptr_t end);

#pragma GCC visibility pop

static inline struct segment_figures *figures_of(struct record_thread *thread,
						 struct segment_node *node)
{
	return likely(node->figures) ? segment_at(thread, node->figures)
				     : percall_tree_add_figures(thread, node);
}

/* For charges that must go somewhere, even when the segment is full. */
static inline struct segment_figures *figures_or_anchors(struct record_thread *thread,
							 struct segment_node *node)
{
	return figures_of(thread, node) ?: thread->anchor_figures;
}

#endif
