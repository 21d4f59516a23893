// SPDX-License-Identifier: MIT
/* Finds the slots and stubs through which a binary reaches functions of unprobed libraries. */
#include "tools/patch/code.h"
#include "tools/util/intern.h"

static void add_import(struct code *code, GHashTable *providers, const char *name, uint64_t slot)
{
	struct plan_import import = { .module = g_hash_table_lookup(providers, name) };
	void *number;

	if (!import.module)
		return;
	import.linkage = intern_string(name);
	import.slot = slot;
	import.habit = import_habit(name);
	g_array_append_val(code->plan->imports, import);
	number = GUINT_TO_POINTER(code->plan->imports->len);
	g_hash_table_insert(code->import_at, GSIZE_TO_POINTER(slot), number);
}

static void read_slots(struct code *code, GHashTable *providers)
{
	g_autoptr(GArray) slots = binary_import_slots(code->binary);

	for (unsigned int i = 0; i < slots->len; i++) {
		const struct import_slot *slot = &g_array_index(slots, struct import_slot, i);

		if (slot->type == R_X86_64_JUMP_SLOT || slot->type == R_X86_64_GLOB_DAT)
			add_import(code, providers, slot->name, slot->address);
	}
}

void code_find_imports(struct code *code, GHashTable *providers)
{
	read_slots(code, providers);
	for (uint32_t i = 0; i < code->nr_pieces; i++) {
		const struct piece *piece = &code->pieces[i];
		const struct insn *insn = &code->insns[piece->first];
		uint32_t import;

		if (!piece->symbol || !(piece->symbol->flags & SYMBOL_PLT))
			continue;
		insn += insn->kind == INSN_ENDBR;
		import = insn->kind == INSN_JUMP_INDIRECT ? code_import(code, insn) : PLAN_NONE;
		if (import != PLAN_NONE)
			g_hash_table_insert(code->import_at,
					    GSIZE_TO_POINTER(piece->symbol->address),
					    GUINT_TO_POINTER(import + 1));
	}
}

uint32_t code_import(const struct code *code, const struct insn *insn)
{
	if (!insn->field)
		return PLAN_NONE;
	return GPOINTER_TO_UINT(g_hash_table_lookup(code->import_at,
						    GSIZE_TO_POINTER(insn_target(code, insn)))) -
	       1;
}

enum import_habit code_import_habit(const struct code *code, const struct insn *insn)
{
	uint32_t import = code_import(code, insn);

	if (import == PLAN_NONE)
		return HABIT_HIDDEN;
	return g_array_index(code->plan->imports, struct plan_import, import).habit;
}
