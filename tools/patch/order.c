// SPDX-License-Identifier: MIT
/*
 * Orders one function's edits. The kernel writes a page of another process whole or not at all,
 * but the tool may be killed between two. So bytes are overwritten only once nothing can reach
 * them, and a short jump is written only once its island is there.
 */
#include "tools/patch/code.h"

struct need {
	uint32_t before, after;
};

struct ordering {
	struct code *code;
	GArray *needs;
	GArray *seen; /* the instructions that the change at hand is known to be safe from */
	uint32_t change;
};

static void need(struct ordering *ordering, uint32_t before)
{
	struct need need = { before, ordering->change };

	if (before != ordering->change)
		g_array_append_val(ordering->needs, need);
}

static void bar(struct ordering *ordering, uint32_t index);

static void bar_branches(struct ordering *ordering, uint32_t index)
{
	const struct code *code = ordering->code;

	for (uint32_t from = code->insns[index].branches; from != PLAN_NONE;
	     from = code->insns[from].next) {
		if (code->insns[from].flags & INSN_AIMED)
			need(ordering, code->aim_of[from]);
		else
			bar(ordering, from);
	}
}

static bool first_visit(struct ordering *ordering, uint32_t index)
{
	for (unsigned int i = 0; i < ordering->seen->len; i++) {
		if (g_array_index(ordering->seen, uint32_t, i) == index)
			return false;
	}
	g_array_append_val(ordering->seen, index);
	return true;
}

/* Requires whatever keeps control from the moved instruction @index in its old place. */
static void bar(struct ordering *ordering, uint32_t index)
{
	for (; first_visit(ordering, index); index--) {
		const struct insn *insn = &ordering->code->insns[index];

		if (insn->flags & INSN_DOOR) {
			need(ordering, ordering->code->door_of[index]);
			return;
		}
		bar_branches(ordering, index);
		if (insn->flags & INSN_FIRST || !insn_goes_on(insn - 1))
			return;
	}
}

static void find_needs(struct ordering *ordering)
{
	const struct code *code = ordering->code;
	const struct change *change = code_change(code, ordering->change);
	uint32_t index = change->insn, end = change->edit.at + change->edit.length;

	g_array_set_size(ordering->seen, 0);
	if (change->island != PLAN_NONE)
		need(ordering, change->island);
	if (change->edit.kind == EDIT_ISLAND) {
		while (code->insns[index].at > change->edit.at)
			index--;
		while (code->insns[index + 1].at <= change->edit.at)
			index++;
	} else if (change->is_door) {
		if (!(code->insns[index].flags & INSN_SHARED))
			bar_branches(ordering, index);
		index++;
	} else {
		return;
	}
	for (; code->insns[index].at < end; index++) {
		if (!(code->insns[index].flags & INSN_DEAD))
			bar(ordering, index);
	}
}

/* The import that @change can be taken out with. */
static uint32_t import_of(const struct code *code, const struct change *change)
{
	const struct insn *call = change->call == PLAN_NONE ? NULL : &code->insns[change->call];

	if (!call || call->flags & INSN_MOVED ||
	    (call->flags & INSN_KEPT && change->insn != change->call))
		return PLAN_NONE;
	return code_import(code, call);
}

/* Returns whether anything had to give way. */
static bool meet(struct code *code, const struct need *need)
{
	struct change *before = code_change(code, need->before);
	struct change *after = code_change(code, need->after);
	uint32_t import = import_of(code, before);
	unsigned int wave =
		before->edit.wave + (before->edit.at / PATCH_PAGE != after->edit.at / PATCH_PAGE);

	if (import != PLAN_NONE && import != import_of(code, after)) {
		bool was_kept = code->insns[before->call].flags & INSN_KEPT;

		code->insns[before->call].flags |= INSN_KEPT;
		if (!was_kept)
			return true;
	}
	if (after->edit.wave >= wave)
		return false;
	after->edit.wave = wave;
	return true;
}

bool code_order(struct code *code, uint32_t first)
{
	g_autoptr(GArray) needs = g_array_new(false, false, sizeof(struct need));
	g_autoptr(GArray) seen = g_array_new(false, false, sizeof(uint32_t));
	struct ordering ordering = { .code = code, .needs = needs, .seen = seen };
	bool unsettled = true;

	for (ordering.change = first; ordering.change < code->changes->len; ordering.change++)
		find_needs(&ordering);
	while (unsettled) {
		unsettled = false;
		for (unsigned int i = 0; i < needs->len; i++) {
			const struct need *need = &g_array_index(needs, struct need, i);

			unsettled |= meet(code, need);
			if (code_change(code, need->after)->edit.wave >= EDIT_WAVES)
				return false;
		}
	}
	for (uint32_t i = first; i < code->changes->len; i++)
		code_change(code, i)->edit.import = import_of(code, code_change(code, i));
	return true;
}
