// SPDX-License-Identifier: MIT
/* Lists the calls of imports that no probe will count, and what has to run before they can. */
#include "tools/patch/code.h"

/* A direct way into the code of gap number @gap, from the function @caller or from PLAN_NONE. */
struct way_in {
	uint32_t gap, caller;
};

/* The index of the function @head if it gets probes; or PLAN_NONE. */
static uint32_t probed(const struct code *code, const struct piece *head)
{
	return head->function == PLAN_NONE || plan_function(code->plan, head->function)->refusal
		       ? PLAN_NONE
		       : head->function;
}

static struct slice list_missed_imports(const struct code *code, struct piece *head)
{
	unsigned int counted = probed(code, head) == PLAN_NONE ? 0 : INSN_SHOWN | INSN_EXIT;
	GArray *links = code->plan->links;
	uint32_t first = links->len;

	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			const struct insn *insn = &code->insns[i];
			uint32_t import;

			if (insn->kind <= INSN_NOP || insn->flags & INSN_DEAD ||
			    (counted && !(insn->flags & INSN_IMPORT)) || insn->flags & counted ||
			    code_import_habit(code, insn) <= HABIT_FATAL)
				continue;
			import = code_import(code, insn);
			g_array_append_val(links, import);
		}
	}
	return (struct slice){ first, links->len - first };
}

static bool runs_on(const struct code *code, const struct piece *piece)
{
	const struct insn *last = &code->insns[piece->padding - 1];

	return piece->padding > piece->first && insn_goes_on(last) && last->kind != INSN_TRAP;
}

static bool has_unseen_callers(const struct code *code, struct piece *head)
{
	for_each_piece(piece, code, head) {
		if (code->insns[piece->first].flags & INSN_TAKEN ||
		    (piece > code->pieces && runs_on(code, piece - 1)))
			return true;
	}
	return false;
}

/* @gap_of holds, for each piece that starts a function, the number of its gap plus 1; or 0. */
static void find_direct_ways(const struct code *code, const uint32_t *gap_of, GArray *ways)
{
	for (uint32_t i = 0; i < code->nr_insns; i++) {
		const struct insn *insn = &code->insns[i];
		const struct piece *from, *to;

		if (insn->kind != INSN_CALL && !insn_is_branch(insn))
			continue;
		to = code_piece_at(code, insn_target(code, insn));
		if (!to || !gap_of[to->owner])
			continue;
		from = code_piece_of(code, i);
		if (from->owner != to->owner)
			g_array_append_vals(
				ways,
				&(struct way_in){ gap_of[to->owner] - 1,
						  probed(code, code_owner(code, from)) },
				1);
	}
}

static int by_gap(const void *a, const void *b)
{
	const struct way_in *left = a, *right = b;

	return (left->gap > right->gap) - (left->gap < right->gap);
}

static void list_callers(struct plan *plan, GArray *ways)
{
	g_array_sort(ways, by_gap);
	for (unsigned int i = 0; i < ways->len; i++) {
		const struct way_in *way = &g_array_index(ways, struct way_in, i);
		struct slice *callers = &plan_gap(plan, way->gap)->callers;

		if (!callers->count++)
			callers->first = plan->links->len;
		g_array_append_val(plan->links, way->caller);
	}
}

void code_find_gaps(struct code *code)
{
	g_autoptr(GArray) ways = g_array_new(false, false, sizeof(struct way_in));
	g_autofree uint32_t *gap_of = g_new0(uint32_t, code->nr_pieces);
	struct plan *plan = code->plan;
	bool must_search = false;

	for (uint32_t i = 0; plan->imports->len && i < code->nr_pieces; i++) {
		struct piece *head = &code->pieces[i];
		struct plan_gap gap = { .symbol = head->symbol };
		struct way_in way = { plan->gaps->len, probed(code, head) };

		if (head->owner != i || head->flags & PIECE_STUB)
			continue;
		gap.imports = list_missed_imports(code, head);
		if (!gap.imports.count)
			continue;
		g_array_append_val(plan->gaps, gap);
		if (way.caller != PLAN_NONE || has_unseen_callers(code, head)) {
			g_array_append_val(ways, way);
		} else {
			gap_of[i] = plan->gaps->len;
			must_search = true;
		}
	}
	if (must_search)
		find_direct_ways(code, gap_of, ways);
	list_callers(plan, ways);
}
