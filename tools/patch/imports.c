// SPDX-License-Identifier: MIT
/* Finds the slots and stubs through which a binary reaches functions of unprobed libraries. */
#include "tools/patch/code.h"

static void add_import(struct code *code, GHashTable *providers, const char *name, uint64_t slot)
{
	struct plan_import import = { .module = g_hash_table_lookup(providers, name) };
	void *number;

	if (!import.module)
		return;
	import.linkage = g_intern_string(name);
	import.slot = slot;
	import.habit = import_habit(name);
	g_array_append_val(code->plan->imports, import);
	number = GUINT_TO_POINTER(code->plan->imports->len);
	g_hash_table_insert(code->import_at, GSIZE_TO_POINTER(slot), number);
}

static void read_slots(struct code *code, GHashTable *providers)
{
	Elf *elf = binary_elf(code->binary);
	GElf_Shdr header, table_header;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *entries, *table;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC) ||
		    !gelf_getshdr(elf_getscn(elf, header.sh_link), &table_header))
			continue;
		entries = elf_getdata(section, NULL);
		table = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
		for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
			unsigned int type = GELF_R_TYPE(entry.r_info);
			const char *name = NULL;

			if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
			    gelf_getsym(table, GELF_R_SYM(entry.r_info), &symbol))
				name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
			if (name)
				add_import(code, providers, name, entry.r_offset);
		}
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
