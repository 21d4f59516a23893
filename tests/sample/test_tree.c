// SPDX-License-Identifier: MIT
/* Folding recursion keeps every figure that the raw stacks give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tools/sample/tree.h"

#define FUNCTIONS 6
#define STACKS 3000

struct figures {
	uint64_t self[FUNCTIONS], total[FUNCTIONS];
	bool edges[FUNCTIONS][FUNCTIONS];
};

static void add_totals(struct figures *figures, unsigned int seen, uint64_t weight)
{
	for (int i = 0; i < FUNCTIONS; i++)
		figures->total[i] += seen >> i & 1 ? weight : 0;
}

static void fill(struct tree *tree, struct figures *truth, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	for (int i = 0; i < STACKS; i++) {
		uint32_t stack[200] = {}, depth = g_rand_int_range(random, 1, G_N_ELEMENTS(stack));
		unsigned int seen = 0, last = 0, weight = g_rand_int_range(random, 1, 100);

		/* Each function calls only itself and two others, so a false edge would show. */
		for (uint32_t at = 0; at < depth; at++) {
			stack[at] = at ? (stack[at - 1] +
					  g_rand_int_range(random, FUNCTIONS - 1, FUNCTIONS + 2)) %
						    FUNCTIONS
				       : 0;
			last = stack[at];
			seen |= 1 << last;
			if (at)
				truth->edges[stack[at - 1]][stack[at]] = true;
		}
		truth->self[last] += weight;
		add_totals(truth, seen, weight);
		tree_add(tree, i % 2, stack, depth, 0, weight);
	}
}

static void measure(const struct tree *tree, struct figures *figures)
{
	for (uint32_t i = 0; i < tree->count; i++) {
		const struct node *node = &tree->nodes[i];
		uint32_t function = node->function & ~NODE_FLAG;
		unsigned int seen = 0;

		if (function == NODE_MERGED)
			continue;
		if (!(node->parent & NODE_FLAG) &&
		    tree->nodes[node->parent].function != NODE_MERGED)
			figures->edges[tree->nodes[node->parent].function][function] = true;
		for (uint32_t at = i; !(at & NODE_FLAG) && tree->nodes[at].function != NODE_MERGED;
		     at = tree->nodes[at].parent)
			seen |= 1 << (tree->nodes[at].function & ~NODE_FLAG);
		figures->self[function] += tree->tallies[i].weight;
		add_totals(figures, seen, tree->tallies[i].weight);
	}
}

static void folding_keeps_self_totals_and_edges(void **state)
{
	(void)state;
	for (uint32_t seed = 1; seed <= 10; seed++) {
		struct figures truth = {}, found = {};
		struct tree tree;

		tree_init(&tree, 1, UINT32_MAX);
		fill(&tree, &truth, seed);
		measure(&tree, &found);
		assert_memory_equal(found.self, truth.self, sizeof(truth.self));
		assert_memory_equal(found.total, truth.total, sizeof(truth.total));
		assert_memory_equal(found.edges, truth.edges, sizeof(truth.edges));
		assert_in_range(tree.count, 1, STACKS * 2);
		tree_clear(&tree);
	}
}

static void the_limit_loses_no_weight(void **state)
{
	struct figures truth = {}, found = {};
	struct tree tree;

	(void)state;
	tree_init(&tree, 1, 20);
	fill(&tree, &truth, 1);
	measure(&tree, &found);
	assert_memory_equal(found.self, truth.self, sizeof(truth.self));
	assert_memory_equal(found.edges, truth.edges, sizeof(truth.edges));
	assert_in_range(tree.count, 20, 20 + 2 * (1 + 4 * FUNCTIONS));
	tree_clear(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folding_keeps_self_totals_and_edges),
		cmocka_unit_test(the_limit_loses_no_weight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
