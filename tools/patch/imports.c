// SPDX-License-Identifier: MIT
/* Finds the slots and stubs through which a binary reaches functions of unprobed libraries. */
#include "tools/patch/code.h"
#include "tools/symbols/plt.h"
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

static uint32_t import_at(const struct code *code, uint64_t address)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(code->import_at, GSIZE_TO_POINTER(address))) -
	       1;
}

static void add_stub(struct code *code, const struct plt_stub *stub)
{
	struct piece *piece = code_piece_at(code, stub->address);
	uint32_t import = import_at(code, stub->slot);

	if (piece)
		piece->flags |= PIECE_STUB;
	if (import == PLAN_NONE)
		return;
	g_hash_table_insert(code->import_at, GSIZE_TO_POINTER(stub->address),
			    GUINT_TO_POINTER(import + 1));
	if (!stub->only_jumps)
		g_array_index(code->plan->imports, struct plan_import, import).stub = stub->address;
}

void code_find_imports(struct code *code, GHashTable *providers)
{
	g_autoptr(GArray) stubs = plt_stubs(code->binary);

	if (providers)
		read_slots(code, providers);
	for (unsigned int i = 0; i < stubs->len; i++)
		add_stub(code, &g_array_index(stubs, struct plt_stub, i));
}

uint32_t code_import(const struct code *code, const struct insn *insn)
{
	return insn->field ? import_at(code, insn_target(code, insn)) : PLAN_NONE;
}

enum import_habit code_import_habit(const struct code *code, const struct insn *insn)
{
	uint32_t import = code_import(code, insn);

	if (import == PLAN_NONE)
		return HABIT_HIDDEN;
	return g_array_index(code->plan->imports, struct plan_import, import).habit;
}
