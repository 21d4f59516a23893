// SPDX-License-Identifier: MIT
/* Finds each function's entry and exits, or the reason why it must be left alone. */

#include "tools/patch/registers.h"

enum jump_source {
	FROM_POINTER,
	FROM_AFAR,  /* a register that was set in some other block */
	FROM_TABLE, /* the compilers' usual idiom: a distance from the table, added to it */
	FROM_SUM,   /* any other arithmetic */
};

static bool loads_distance(const struct code *code, const struct insn *insn, ZydisRegister reg,
			   ZydisRegister table)
{
	struct x86_instruction load;

	return register_find_writer(code, &insn, reg, &load) &&
	       load.is.mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
	       load.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       load.operands[1].mem.base == table;
}

static enum jump_source source_of(const struct code *code, const struct insn *insn,
				  const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = whole_register(operand), other;
	struct x86_instruction sum;

	if (operand->size < 64 && operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return FROM_SUM;
	if (!reg)
		return FROM_POINTER;
	if (!register_find_writer(code, &insn, reg, &sum))
		return FROM_AFAR;
	if (sum.is.meta.category == ZYDIS_CATEGORY_DATAXFER && whole_register(sum.operands) == reg)
		return source_of(code, insn, &sum.operands[1]);
	if (sum.is.mnemonic == ZYDIS_MNEMONIC_ADD) {
		other = whole_register(&sum.operands[1]);
	} else if (sum.is.mnemonic == ZYDIS_MNEMONIC_LEA && sum.operands[1].mem.index) {
		reg = sum.operands[1].mem.base;
		other = sum.operands[1].mem.index;
	} else {
		return sum.is.mnemonic == ZYDIS_MNEMONIC_SUB ? FROM_SUM : FROM_POINTER;
	}
	return other && (loads_distance(code, insn, reg, other) ||
			 loads_distance(code, insn, other, reg))
		       ? FROM_TABLE
		       : FROM_SUM;
}

/* jmp *table(,%rax,8), where the table starts with one of the function's own labels */
static bool reads_own_table(const struct code *code, const struct piece *head,
			    const ZydisDecodedOperand *operand)
{
	const struct piece *piece;
	const uint8_t *bytes;
	uint64_t target;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base || !operand->mem.index)
		return false;
	bytes = binary_bytes(code->binary, operand->mem.disp.value, sizeof(target));
	if (!bytes)
		return false;
	memcpy(&target, bytes, sizeof(target));
	piece = code_piece_at(code, target);
	return piece && code_owner(code, piece) == head && target != head->symbol->address;
}

static bool takes_own_label(const struct code *code, struct piece *head)
{
	for_each_piece(piece, code, head) {
		for (uint32_t i = 0; i < piece->references.count; i++) {
			uint64_t address = g_array_index(code->references, struct reference,
							 piece->references.first + i)
						   .address;
			const struct piece *other = code_piece_at(code, address);

			if (other && code_owner(code, other) == head &&
			    address != head->symbol->address)
				return true;
		}
	}
	return false;
}

/* Code that nothing known leads to is a sign of a table in some form that was not recognised. */
static bool may_lead_anywhere(const struct code *code, struct piece *head, enum jump_source source,
			      enum frame_state state)
{
	bool unreached = head->flags & PIECE_HAS_UNREACHED;

	if (source == FROM_SUM && (unreached || takes_own_label(code, head)))
		return true;
	if (source == FROM_POINTER || head->flags & PIECE_HAS_TABLE)
		return false;
	return unreached || (source != FROM_AFAR && state == FRAME_BUILT);
}

/* An indirect jump is a switch, a tail call, or something that only its destination will tell. */
static const char *judge_indirect(struct code *code, struct piece *head, uint32_t index)
{
	struct insn *insn = &code->insns[index];
	enum frame_state state = code_frame_state(code, index);
	bool has_table = head->flags & PIECE_HAS_TABLE, open = head->flags & PIECE_OPEN_TABLE;
	enum jump_source source;
	struct x86_instruction jump;

	if (!insn_decode(code, insn, &jump))
		return "it holds an instruction that cannot be decoded";
	source = source_of(code, insn, jump.operands);
	if (may_lead_anywhere(code, head, source, state))
		return "it jumps to a computed address";
	if (state == FRAME_BUILT || (source == FROM_TABLE && has_table && !open) ||
	    reads_own_table(code, head, jump.operands))
		return NULL;

	insn->flags |= INSN_EXIT;
	if (open ||
	    (head->flags & PIECE_HAS_LABELS && !insn->field && !code_follows_epilogue(code, index)))
		insn->flags |= INSN_MAY_STAY;
	return NULL;
}

static bool is_padding(const struct code *code, const struct insn *insn)
{
	return insn->kind == INSN_NOP || *insn_bytes(code, insn) == 0xcc;
}

static bool is_reached(const struct insn *insn)
{
	return insn->flags & INSN_PINNED || insn->branches != PLAN_NONE;
}

static bool never_returns(const struct code *code, const struct insn *call)
{
	enum import_habit habit = code_import_habit(code, call);
	const struct piece *piece;
	uint32_t target;

	if (habit == HABIT_FATAL || habit == HABIT_NO_RETURN)
		return true;
	target = call->kind == INSN_CALL ? code_find(code, insn_target(code, call)) : PLAN_NONE;
	piece = target == PLAN_NONE ? NULL : code_piece_of(code, target);
	return piece && piece->flags & PIECE_NO_RETURN && target == piece->first;
}

/*
 * Whether a call at the very end of a piece does not come back. Hand-written code may mean to run
 * on into the next function, but could not do so with a frame still built.
 */
static bool is_final(const struct code *code, const struct insn *call)
{
	return never_returns(code, call) ||
	       code_frame_state(code, call - code->insns) >= FRAME_BUILT;
}

/* @last is the last instruction so far, other than no-ops that nothing leads to. */
static bool stops_at(const struct code *code, const struct insn *last)
{
	return last->kind == INSN_TRAP || (insn_is_call(last) && is_final(code, last));
}

/**
 * struct course - what find_dead() sees of a function
 * @runs_on:	the code runs off the end of a piece
 * @unreached:	nothing known leads to some of it
 * @only_pointed_at: only pointers do
 */
struct course {
	bool runs_on, unreached, only_pointed_at;
};

/* Marks the padding that never runs. */
static void find_dead(struct code *code, const struct piece *piece, struct course *course)
{
	const struct insn *last = &code->insns[piece->first];
	bool live = piece == code_owner(code, piece);

	for (uint32_t i = piece->first; i < piece->end; i++) {
		struct insn *insn = &code->insns[i];

		if (i == piece->padding && live) {
			live = !stops_at(code, last);
			if (live && (insn_is_call(insn - 1) || insn[-1].kind == INSN_SYSCALL))
				insn->flags |= INSN_RETURN_TO;
		}
		if (!live && !is_reached(insn) && is_padding(code, insn) && i != piece->first) {
			insn->flags |= INSN_DEAD;
			insn[1].flags &= ~INSN_RETURN_TO;
			continue;
		}
		if (!live && insn->branches == PLAN_NONE && insn->kind != INSN_UNREACHED) {
			course->unreached |= !(insn->flags & INSN_PINNED);
			course->only_pointed_at |=
				insn->flags & INSN_TAKEN && !is_padding(code, insn);
		}
		live = insn_goes_on(insn);
		if (insn->kind != INSN_NOP || is_reached(insn))
			last = insn;
	}
	course->runs_on |= live && last->kind != INSN_TRAP && !insn_is_call(last);
}

static const char *mark_exits(struct code *code, struct piece *head, bool *any)
{
	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			struct insn *insn = &code->insns[i];
			const char *refusal = NULL;

			if (insn->kind == INSN_RETURN && code_returns_elsewhere(code, insn))
				refusal = "it works with its return address";
			else if (insn->kind == INSN_RETURN)
				insn->flags |= INSN_EXIT;
			else if (insn->kind == INSN_JUMP_INDIRECT)
				refusal = judge_indirect(code, head, i);
			if (refusal)
				return refusal;
			*any |= !!(insn->flags & INSN_EXIT);
			if ((insn->flags & INSN_EXIT || insn_is_call(insn)) &&
			    !(insn->flags & INSN_MAY_STAY) &&
			    code_import_habit(code, insn) > HABIT_FATAL)
				insn->flags |= INSN_IMPORT;
		}
	}
	return NULL;
}

/* The C runtime's start-up code has bare labels too. */
static bool may_be_data(const struct piece *head)
{
	static const char *const runtime[] = { "_init",
					       "_fini",
					       "frame_dummy",
					       "__do_global_dtors_aux",
					       "register_tm_clones",
					       "__do_init",
					       "__do_fini",
					       NULL };

	return head->symbol->flags & SYMBOL_UNSIZED && !(head->flags & PIECE_CALLED) &&
	       !(head->symbol->linkage && g_strv_contains(runtime, head->symbol->linkage));
}

static const char *judge_function(struct code *code, struct piece *head, enum frame_state state)
{
	struct insn *entry = &code->insns[head->first];
	bool has_exit = false, calls = false;
	struct course course = {};
	const char *refusal = NULL;

	for_each_piece(piece, code, head) {
		find_dead(code, piece, &course);
		head->flags |= piece->flags & (PIECE_UNSURE | PIECE_RED_ZONE | PIECE_INDIRECT);
		refusal = refusal ?: piece->refusal;
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			if (code->insns[i].flags & INSN_TAKEN && i != head->first)
				head->flags |= PIECE_HAS_LABELS;
			calls |= insn_is_call(&code->insns[i]);
		}
	}
	if (head->flags & PIECE_UNSURE)
		return "it holds data, or an instruction that cannot be decoded";
	if (refusal)
		return refusal;
	if (state == FRAME_BUILT)
		return "it is not entered by a call";
	if (state == FRAME_UNKNOWN && may_be_data(head))
		return "it is a bare label that nothing calls, so it may be data";
	if (head->symbol->linkage && g_str_has_prefix(head->symbol->linkage, "Builtins_"))
		return "V8 copies and inspects its built-in code";
	if ((head->flags & (PIECE_SETS_STACK | PIECE_HAS_FRAME)) == PIECE_SETS_STACK && !calls)
		return "it switches stacks";
	if (course.only_pointed_at && !(head->flags & PIECE_INDIRECT))
		return POINTED_INTO;

	if (course.unreached)
		code_freeze_unreached(code, head);
	refusal = mark_exits(code, head, &has_exit);
	if (!refusal && course.runs_on && (state == FRAME_UNKNOWN || !has_exit))
		refusal = "it runs on into the next function";
	entry += entry->kind == INSN_ENDBR;
	if (!refusal && entry != &code->insns[head->first] && entry->flags & INSN_FIRST)
		refusal = "it is empty";
	if (!refusal)
		entry->flags |= INSN_ENTRY | INSN_PINNED;
	return refusal;
}

static bool has_way_out(const struct code *code, const struct piece *piece)
{
	const struct insn *last = &code->insns[piece->padding - 1];

	if (piece->refusal || piece->flags & (PIECE_UNSURE | PIECE_INDIRECT | PIECE_SETS_STACK))
		return true;
	for (uint32_t i = piece->first; i < piece->padding; i++) {
		if (code->insns[i].kind == INSN_RETURN || code->insns[i].flags & INSN_EXIT)
			return true;
	}
	return insn_is_call(last) ? !is_final(code, last) : last->kind != INSN_JUMP;
}

/* What follows such a call needs no door, which matters if it is a lone ret. */
static void find_last_calls(struct code *code)
{
	for (struct piece *head = code->pieces; head < code->pieces + code->nr_pieces; head++) {
		bool way_out = code_owner(code, head) != head || head->flags & PIECE_FRAGMENT;

		for_each_piece(piece, code, head)
			way_out = way_out || has_way_out(code, piece);
		head->flags |= way_out ? 0 : PIECE_NO_RETURN;
	}
	for (struct insn *insn = code->insns; insn < code->insns + code->nr_insns; insn++) {
		/*
		 * Only a branch or padding after the call is a sign that the compiler knew it too.
		 */
		if (!insn_is_call(insn) || !(insn[1].flags & INSN_RETURN_TO) ||
		    (!is_reached(insn + 1) && !is_padding(code, insn + 1)) ||
		    !never_returns(code, insn))
			continue;
		insn->flags |= INSN_LAST_CALL;
		insn[1].flags &= ~INSN_RETURN_TO;
	}
}

/* LLVM's outliner has functions share a run of instructions, which is a part of whichever calls it.
 */
static bool is_outlined(const struct piece *piece)
{
	return piece->flags & PIECE_CALLED && piece->symbol->linkage &&
	       g_str_has_prefix(piece->symbol->linkage, "OUTLINED_FUNCTION_");
}

void code_find_exits(struct code *code)
{
	GElf_Ehdr header = {};

	gelf_getehdr(binary_elf(code->binary), &header);
	find_last_calls(code);
	for (uint32_t i = 0; i < code->nr_pieces; i++) {
		struct piece *head = &code->pieces[i];
		struct plan_function function = { .symbol = head->symbol };
		enum frame_state state;

		if (head->owner != i || !head->symbol ||
		    head->flags & (PIECE_STUB | PIECE_FRAGMENT) || is_outlined(head))
			continue;
		state = code_frame_state(code, head->first);
		/*
		 * _start and its like are not calls, and nobody misses a function that only traps.
		 */
		if (state == FRAME_OUTERMOST ||
		    (code->insns[head->first].kind == INSN_TRAP &&
		     head->padding == head->first + 1) ||
		    head->symbol->address == header.e_entry)
			continue;
		function.refusal = judge_function(code, head, state);
		if (!code->probes)
			continue;
		head->function = code->plan->functions->len;
		g_array_append_val(code->plan->functions, function);
	}
}
