// SPDX-License-Identifier: MIT
/*
 * Recursion folds, but only in ways that keep one thing true: the functions on a node's path are
 * exactly those on the real stack. So a function's total is always the sum of the paths through it.
 *
 * A call of a function that is already on the path adds no function to it. Let the base be the
 * nearest node that did. A call of the base's function folds into the base. Any other gets one
 * repeat node for each base, under its first caller, and later callers fold into that.
 */
#include "lib/record/tree.h"
#include "lib/record/memory.h"
#include "lib/record/module.h"
#include "lib/record/policy.h"
#include "lib/record/process.h"

/* The last quarter of the paths is kept for the hot ones: each call has this chance of one. */
#define PROMOTION_ODDS 256

static uint32_t table_size(const struct record_thread *thread)
{
	return thread->hot.table_mask / sizeof(*thread->hot.table) + 1;
}

/* Last in its bucket: the paths that were found first are the likeliest to be hot. */
static void link_node(struct record_thread *thread, struct segment_node *node)
{
	struct segment_node **link =
		record_bucket(&thread->hot, node->parent, function_of(thread, node)->key);

	while (*link)
		link = &(*link)->chain;
	node->chain = NULL;
	percall_barrier();
	*link = node;
}

static void set_table(struct record_thread *thread, struct segment_node **table, uint32_t size)
{
	if (thread->hot.table != thread->first_table)
		percall_memory_unmap(thread->hot.table, table_size(thread) * sizeof(*table));
	thread->hot.table = table;
	thread->hot.table_mask = (size - 1UL) * sizeof(*table);
}

static void grow_table(void *context)
{
	struct record_thread *thread = context;
	uint32_t size = table_size(thread) * 4;
	struct segment_node **table = percall_memory_map(size * sizeof(*table));

	if (!table)
		return;
	set_table(thread, table, size);
	for (uint32_t at = thread->tree->blocks; at;) {
		struct segment_node_block *block = segment_at(thread, at);

		for (uint32_t i = 0; i < block->count; i++)
			if (block->nodes[i].parent)
				link_node(thread, &block->nodes[i]);
		at = block->next;
	}
}

/* The next free node, not yet counted. */
static struct segment_node *free_node(struct record_thread *thread, enum memory_use use)
{
	struct segment_node_block *block = thread->block;
	uint32_t offset;

	if (block && block->count < SEGMENT_BLOCK_NODES)
		return percall_memory_allows(thread, segment_offset(thread, block), use)
			       ? &block->nodes[block->count]
			       : NULL;
	offset = percall_memory_block(thread, use);
	if (!offset)
		return NULL;
	__atomic_store_n(block ? &block->next : &thread->tree->blocks, offset, __ATOMIC_RELEASE);
	if (block)
		__atomic_fetch_add(&thread->header->paths, SEGMENT_BLOCK_NODES, __ATOMIC_RELAXED);
	thread->block = segment_at(thread, offset);
	return thread->block->nodes;
}

/* A @context of NULL is the node itself. */
static struct segment_node *add_node(struct record_thread *thread, struct segment_node *parent,
				     struct segment_function *function,
				     struct segment_node *context, unsigned int flags)
{
	struct segment_node *node =
		free_node(thread, flags & (NODE_MERGED | NODE_ROOT) ? MEMORY_COUNTS : MEMORY_PATHS);

	if (!node)
		return NULL;
	node->key = function ? function->key : 0;
	node->function = function ? segment_offset(thread, function) : 0;
	node->parent = parent;
	node->context = context ? context : node;
	node->flags = flags | (function && function->loops ? NODE_LOOPS : 0);
	node->gap = RECORD_NO_GAP;
	if (function)
		percall_policy_draw(thread, node, 0);
	__atomic_store_n(&thread->block->count, thread->block->count + 1, __ATOMIC_RELEASE);

	if (parent)
		link_node(thread, node);
	if (++thread->nodes == table_size(thread) / 2)
		percall_shield(grow_table, thread);
	return node;
}

static void describe_site(struct record_thread *thread, struct segment_function *function)
{
	const struct percall_site *site = (const void *)(function->key & ~RECORD_SITE);

	function->name = percall_memory_string(thread, site->name);
	function->signature = percall_memory_string(thread, site->signature);
	function->module_name = percall_memory_string(thread, site->module);
	function->file = percall_memory_string(thread, site->file);
	function->line = site->line;
	function->site_flags = site->flags;
}

static uint32_t module_of(const struct record_thread *thread, uintptr_t key)
{
	const struct percall_site *site = (const void *)(key & ~RECORD_SITE);

	return key & RECORD_SITE && site->module ? 0 : percall_module_at(thread, (uintptr_t)site);
}

static bool is_unloaded(const struct record_thread *thread, const struct segment_function *function)
{
	const struct segment_module *module = segment_at(thread, function->module);

	return function->module && module->unloaded;
}

struct segment_function *percall_tree_known(const struct record_thread *thread, uintptr_t key)
{
	struct segment_function *function = (void *)percall_map_find(&thread->map, 0, key);

	return function && !is_unloaded(thread, function) ? function : NULL;
}

struct segment_function *percall_tree_function(struct record_thread *thread, uintptr_t key,
					       unsigned int way)
{
	struct segment_function *function = percall_tree_known(thread, key);
	unsigned int histograms = thread->header->settings.plan.count + SEGMENT_CAUSES;
	uint32_t module, offset;

	if (function)
		return function;
	/* It may be back after other code has had its address. An odd word is no node. */
	module = module_of(thread, key);
	function = (void *)percall_map_find(&thread->map, module | 1, key);
	if (function)
		return percall_map_put(&thread->map, 0, key, (uintptr_t)function) ? function : NULL;

	offset = percall_memory_take(thread, sizeof(*function) + histograms * sizeof(uint32_t),
				     MEMORY_COUNTS);
	if (!offset)
		return NULL;
	function = segment_at(thread, offset);
	function->key = key;
	function->way = way;
	function->module = module;
	if (key & RECORD_SITE)
		describe_site(thread, function);
	if (thread->header->unloads)
		percall_map_put(&thread->map, module | 1, key, (uintptr_t)function);
	return percall_map_put(&thread->map, 0, key, (uintptr_t)function) ? function : NULL;
}

static struct segment_node *merged_caller(struct record_thread *thread,
					  struct segment_function *function)
{
	struct segment_node *node;

	if (function->merged)
		return segment_at(thread, function->merged);
	node = add_node(thread, NULL, function, NULL, NODE_MERGED);
	if (node)
		function->merged = segment_offset(thread, node);
	return node;
}

/* Past the cap, only the pair of caller and callee is told apart. */
static struct segment_node *merged_child(struct record_thread *thread, struct segment_node *parent,
					 struct segment_function *function)
{
	struct segment_node *context = merged_caller(thread, function), *node;

	if (!(parent->flags & NODE_ROOT))
		parent = merged_caller(thread, function_of(thread, parent));
	if (!parent || !context)
		return NULL;
	node = record_find(&thread->hot, parent, function->key);
	return node ? node : add_node(thread, parent, function, context, NODE_MERGED);
}

static bool may_add_path(struct record_thread *thread, const struct segment_node *parent)
{
	uint32_t paths = thread->header->paths, most = thread->header->settings.max_paths;

	if (parent->flags & NODE_MERGED)
		return false;
	return paths < most / 4 * 3 ||
	       (paths < most && percall_policy_random(thread) % PROMOTION_ODDS == 0);
}

static bool is_on_path(const struct segment_node *node, uint32_t function)
{
	while (node && node->function != function)
		node = node->parent;
	return node;
}

static struct segment_node *real_child(struct record_thread *thread, struct segment_node *parent,
				       struct segment_function *function)
{
	uint32_t offset = segment_offset(thread, function);
	struct segment_node *base = parent, *node;

	if (!is_on_path(parent, offset))
		return add_node(thread, parent, function, NULL, 0);

	while (base->flags & NODE_REPEAT)
		base = base->parent;
	node = base->function == offset
		       ? base
		       : (void *)percall_map_find(&thread->map, (uintptr_t)base, offset);
	if (node)
		return add_node(thread, parent, function, node, NODE_FOLDED);
	node = add_node(thread, parent, function, NULL, NODE_REPEAT);
	if (node)
		percall_map_put(&thread->map, (uintptr_t)base, offset, (uintptr_t)node);
	return node;
}

struct segment_node *percall_tree_child(struct record_thread *thread, struct segment_node *parent,
					uintptr_t key, unsigned int way)
{
	struct segment_node *node = record_find(&thread->hot, parent, key);
	struct segment_function *function;

	if (node)
		return node;
	function = percall_tree_function(thread, key, way);
	if (!function)
		return NULL;
	for (node = *record_bucket(&thread->hot, parent, key); node; node = node->chain) {
		/* Its code was unloaded, and is back. */
		if (node->parent == parent && function_of(thread, node) == function) {
			node->key = key;
			return node;
		}
	}
	if (may_add_path(thread, parent))
		node = real_child(thread, parent, function);
	return node ? node : merged_child(thread, parent, function);
}

struct segment_figures *percall_tree_add_figures(struct record_thread *thread,
						 struct segment_node *node)
{
	uint32_t bytes =
		sizeof(struct segment_figures) + thread->slots * sizeof(struct segment_sum);
	uint32_t offset = percall_memory_take(
		thread, bytes, node->flags & NODE_ROOT ? MEMORY_COUNTS : MEMORY_TIMES);

	node->figures = offset;
	return offset ? segment_at(thread, offset) : NULL;
}

bool percall_tree_start(struct record_thread *thread)
{
	struct segment_tree *tree = thread->tree;

	tree->generation = 0;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	memory_zero(&tree->tid, sizeof(*tree) - offsetof(struct segment_tree, tid));
	percall_memory_recycle(thread);
	percall_map_clear(&thread->map);
	memory_zero(thread->first_table, sizeof(thread->first_table));
	set_table(thread, thread->first_table, sizeof(thread->first_table) / sizeof(void *));
	thread->block = NULL;
	thread->nodes = 0;

	thread->root = add_node(thread, NULL, NULL, NULL, NODE_ROOT);
	if (!thread->root || !figures_of(thread, thread->root))
		return false;
	__atomic_store_n(&tree->generation, thread->header->generation, __ATOMIC_RELEASE);
	return true;
}

/*
 * The one place where a thread writes to another's tree. None of that code can be running. Once a
 * new generation has begun, the owner may be putting the blocks to other uses.
 */
void percall_tree_forget(struct segment_header *header, uintptr_t start, uintptr_t end)
{
	uint32_t generation = header->generation;
	char *base = (char *)header;

	for (uint32_t at = header->trees; at;) {
		const struct segment_tree *tree = (void *)(base + at);

		for (at = tree->generation == generation ? tree->blocks : 0; at;) {
			struct segment_node_block *block = (void *)(base + at);
			uint32_t count = __atomic_load_n(&block->count, __ATOMIC_ACQUIRE);

			at = __atomic_load_n(&block->next, __ATOMIC_ACQUIRE);
			if (__atomic_load_n(&tree->generation, __ATOMIC_ACQUIRE) != generation)
				break;
			for (uint32_t i = 0; i < count; i++)
				if ((block->nodes[i].key & ~RECORD_SITE) - start < end - start)
					block->nodes[i].key = 0;
		}
		at = tree->next;
	}
}
