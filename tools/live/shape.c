// SPDX-License-Identifier: MIT
/* Follows the growth of a segment's trees. They only ever grow, so each node is looked at once. */
#include "tools/live/internal.h"

void live_tree_free(struct live_tree *tree)
{
	g_array_unref(tree->nodes);
	g_array_unref(tree->records);
	g_free(tree->name);
	g_free(tree);
}

uint32_t live_node_index(const struct live *live, const struct live_tree *tree, uint32_t offset)
{
	uint32_t index = offset / 64 < live->nr_index ? live->index[offset / 64] : PROFILE_NONE;

	if (index >= tree->nodes->len ||
	    g_array_index(tree->nodes, struct live_node, index).offset != offset)
		return PROFILE_NONE;
	return index;
}

static uint32_t index_of_pointer(const struct live *live, const struct live_tree *tree,
				 const struct segment_node *pointer)
{
	return live_node_index(live, tree, (uintptr_t)pointer - live->header->base);
}

static struct live_function *function_for(struct live *live, struct live_tree *tree,
					  uint32_t offset)
{
	struct live_record record = { .offset = offset };
	uint32_t *index;

	if (!LIVE_AT(live, struct segment_function, offset))
		return NULL;
	index = &live->index[offset / 64];
	if (*index < tree->records->len &&
	    g_array_index(tree->records, struct live_record, *index).offset == offset)
		return g_array_index(tree->records, struct live_record, *index).function;
	record.function = live_function(live, offset);
	*index = tree->records->len;
	g_array_append_val(tree->records, record);
	return record.function;
}

/* Returns false for a node that makes no sense, or that lies beyond what was in use just now. */
static bool add_node(struct live *live, struct live_tree *tree, const struct segment_node *shared)
{
	struct live_node node = {
		.offset = (const char *)shared - live->base,
		.parent = index_of_pointer(live, tree, shared->parent),
		.context = index_of_pointer(live, tree, shared->context),
		.flags = shared->flags,
	};
	bool first = !tree->nodes->len;

	node.function = first ? live->outside : function_for(live, tree, shared->function);
	if (!node.function || first != !!(node.flags & NODE_ROOT) ||
	    (node.parent == PROFILE_NONE && !(node.flags & (NODE_ROOT | NODE_MERGED))))
		return false;
	if (node.context == PROFILE_NONE)
		node.context = tree->nodes->len;
	live->index[node.offset / 64] = tree->nodes->len;
	g_array_append_val(tree->nodes, node);
	return true;
}

static void add_nodes(struct live *live, struct live_tree *tree)
{
	if (!tree->block)
		tree->block = READ_ONCE(live_shared_tree(live, tree)->blocks);
	for (;;) {
		const struct segment_node_block *block =
			LIVE_AT(live, struct segment_node_block, tree->block);
		uint32_t count = block ? READ_ONCE(block->count) : 0, next;

		for (; tree->in_block < MIN(count, SEGMENT_BLOCK_NODES); tree->in_block++) {
			/* No more than can be there, however the blocks are linked. */
			if (live->nr_nodes >= live->nr_index ||
			    !add_node(live, tree, &block->nodes[tree->in_block]))
				return;
			live->nr_nodes++;
		}
		next = block ? READ_ONCE(block->next) : 0;
		if (tree->in_block < SEGMENT_BLOCK_NODES || !next)
			return;
		tree->block = next;
		tree->in_block = 0;
	}
}

void live_trees_update(struct live *live)
{
	uint32_t offset = READ_ONCE(live->header->trees), first_new = live->trees->len, most;
	const struct segment_tree *shared;

	live_modules_update(live);
	most = live->used / sizeof(struct segment_tree);
	for (; most-- && (shared = LIVE_AT(live, struct segment_tree, offset));
	     offset = shared->next) {
		struct live_tree *tree;

		if (READ_ONCE(shared->generation) != live->generation ||
		    shared->flags & TREE_HIDDEN ||
		    !g_hash_table_add(live->trees_by_offset, GUINT_TO_POINTER(offset)))
			continue;
		tree = g_new0(struct live_tree, 1);
		tree->offset = offset;
		tree->nodes = g_array_new(false, false, sizeof(struct live_node));
		tree->records = g_array_new(false, false, sizeof(struct live_record));
		g_ptr_array_add(live->trees, tree);
	}
	/* Oldest first. */
	for (uint32_t low = first_new, high = live->trees->len; low + 1 < high; low++, high--) {
		void *swap = live->trees->pdata[low];

		live->trees->pdata[low] = live->trees->pdata[high - 1];
		live->trees->pdata[high - 1] = swap;
	}
}

void live_shape_update(struct live *live)
{
	uint32_t entries;

	live_trees_update(live);
	entries = live->used / 64 + 1;
	if (entries > live->nr_index) {
		live->index = g_renew(uint32_t, live->index, entries);
		memset(live->index + live->nr_index, 0xff,
		       (entries - live->nr_index) * sizeof(*live->index));
		live->nr_index = entries;
	}
	for (unsigned int i = 0; i < live->trees->len; i++)
		add_nodes(live, live->trees->pdata[i]);
}
