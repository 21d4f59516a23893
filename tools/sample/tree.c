// SPDX-License-Identifier: MIT
#include "tools/sample/tree.h"

/* A path that is deeper than this after folding is treated like one past the limit. */
#define DEPTH_MAX 4096

void tree_init(struct tree *tree, uint32_t columns, uint32_t limit)
{
	*tree = (struct tree){ .columns = columns,
			       .limit = limit,
			       .trail = g_array_new(false, false, sizeof(struct node)) };
	g_array_set_size(tree->trail, DEPTH_MAX);
}

void tree_clear(struct tree *tree)
{
	g_free(tree->nodes);
	g_free(tree->tallies);
	g_array_unref(tree->trail);
	index_clear(&tree->index);
}

static bool same_node(const void *array, uint32_t position, const void *key)
{
	const struct node *node = (const struct node *)array + position, *wanted = key;

	return node->parent == wanted->parent && node->function == wanted->function;
}

static uint32_t child(struct tree *tree, uint32_t parent, uint32_t function, bool past_limit)
{
	const struct node key = { .parent = parent, .function = function };
	uint32_t hash = index_hash(parent, function);
	uint32_t found = index_find(&tree->index, hash, same_node, tree->nodes, &key);

	if (found != INDEX_NONE || (tree->count >= tree->limit && !past_limit))
		return found;
	if (tree->count == tree->room) {
		tree->room = MAX(tree->room * 2, 256);
		tree->nodes = g_renew(struct node, tree->nodes, tree->room);
		tree->tallies =
			g_renew(struct tally, tree->tallies, (size_t)tree->room * tree->columns);
	}
	tree->nodes[tree->count] = key;
	memset(tree->tallies + (size_t)tree->count * tree->columns, 0,
	       tree->columns * sizeof(struct tally));
	index_append(&tree->index, hash);
	return tree->count++;
}

/*
 * Follows the stack down from the root. A call back into a function on the trail returns to that
 * node, unless a function that appears only below it would then lose the sample from its total.
 * The trail borrows struct node: its @parent is the node itself, which is the next one's parent.
 */
static uint32_t descend(struct tree *tree, uint32_t root, const uint32_t *functions, size_t depth)
{
	struct node *trail = (struct node *)tree->trail->data;
	int length = 0, newest = 0; /* the place of the latest first appearance */
	uint32_t node = root;

	for (size_t i = 0; i < depth && node != INDEX_NONE; i++) {
		int seen = length - 1;

		while (seen >= 0 && trail[seen].function != functions[i])
			seen--;
		if (seen >= newest) {
			child(tree, node, functions[i] | NODE_FLAG, false);
			node = trail[seen].parent;
			length = seen + 1;
			continue;
		}
		if (length == DEPTH_MAX)
			return INDEX_NONE;
		if (seen < 0)
			newest = length;
		node = child(tree, node, functions[i], false);
		trail[length++] = (struct node){ .parent = node, .function = functions[i] };
	}
	return node;
}

void tree_add(struct tree *tree, uint32_t slot, const uint32_t *functions, size_t depth,
	      uint32_t column, uint64_t weight)
{
	uint32_t node = descend(tree, slot | NODE_FLAG, functions, depth);
	struct tally *tally;

	if (node == INDEX_NONE) {
		node = child(tree, slot | NODE_FLAG, NODE_MERGED, true);
		for (size_t i = depth - MIN(depth, 2); i < depth; i++)
			node = child(tree, node, functions[i], true);
	}
	tally = &tree->tallies[(size_t)node * tree->columns + column];
	tally->count++;
	tally->weight += weight;
	tally->squares += (double)weight * weight;
}
