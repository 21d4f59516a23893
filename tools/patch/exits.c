// SPDX-License-Identifier: MIT
/* Finds each function's entry and exits, or the reason why it must be left alone. */

#include "tools/patch/code.h"
#include "tools/symbols/x86.h"

#define LOOK_BACK 24

enum jump_source {
	FROM_POINTER,
	FROM_TABLE, /* the compilers' usual idiom: a distance from the table, added to it */
	FROM_SUM,   /* any other arithmetic */
};

static bool decode_fully(const struct code *code, const struct insn *insn,
			 struct x86_instruction *out)
{
	return x86_decode(insn_bytes(code, insn), insn->length, out);
}

static ZydisRegister whole_register(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return ZYDIS_REGISTER_NONE;
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
}

/* Steps back from *@insn, in a straight line, to whatever last wrote @reg. */
static bool find_writer(const struct code *code, const struct insn **insn, ZydisRegister reg,
			struct x86_instruction *out)
{
	for (int steps = 0; steps < LOOK_BACK && !((*insn)->flags & INSN_FIRST); steps++) {
		(*insn)--;
		if (!insn_goes_on(*insn) || insn_is_call(*insn) || !decode_fully(code, *insn, out))
			return false;
		if (out->is.operand_count && whole_register(out->operands) == reg &&
		    out->operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return true;
	}
	return false;
}

static bool loads_distance(const struct code *code, const struct insn *insn, ZydisRegister reg,
			   ZydisRegister table)
{
	struct x86_instruction load;

	return find_writer(code, &insn, reg, &load) && load.is.mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
	       load.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       load.operands[1].mem.base == table;
}

static enum jump_source source_of(const struct code *code, const struct insn *insn,
				  const struct x86_instruction *jump)
{
	ZydisRegister reg = whole_register(jump->operands), other;
	struct x86_instruction sum;

	if (!reg || !find_writer(code, &insn, reg, &sum))
		return FROM_POINTER;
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

/* An indirect jump is a switch, a tail call, or something that only its destination will tell. */
static const char *judge_indirect(struct code *code, struct piece *head, uint32_t index)
{
	struct insn *insn = &code->insns[index];
	enum frame_state state = code_frame_state(code, index);
	bool has_table = head->flags & PIECE_HAS_TABLE, open = head->flags & PIECE_OPEN_TABLE;
	enum jump_source source;
	struct x86_instruction jump;

	if (!decode_fully(code, insn, &jump))
		return "it holds an instruction that cannot be decoded";
	source = source_of(code, insn, &jump);
	if ((source == FROM_SUM && takes_own_label(code, head)) ||
	    (source != FROM_POINTER && !has_table && state == FRAME_BUILT))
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

/* Marks the padding that never runs, and returns whether the code runs off its end. */
static bool find_dead(struct code *code, const struct piece *piece)
{
	bool live = true, returns = true;

	for (uint32_t i = piece->first; i < piece->end; i++) {
		struct insn *insn = &code->insns[i];

		if (i == piece->padding)
			live &= returns;
		if (!live && !is_reached(insn) && is_padding(code, insn)) {
			insn->flags |= INSN_DEAD;
			insn[1].flags &= ~INSN_RETURN_TO;
			continue;
		}
		/* Nothing known leads here, so leave room for what is not known. */
		if (!live && !is_reached(insn))
			insn->flags |= INSN_PINNED | (insn_is_call(insn - 1) ? 0 : INSN_TAKEN);
		live = insn_goes_on(insn);

		/* A call or a trap at the very end does not come back. */
		if (insn->kind != INSN_NOP || is_reached(insn))
			returns = !insn_is_call(insn) && insn->kind != INSN_TRAP;
	}
	return live && returns;
}

static const char *mark_exits(struct code *code, struct piece *head, bool *any)
{
	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			struct insn *insn = &code->insns[i];
			const char *refusal = NULL;

			if (insn->kind == INSN_RETURN)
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
	bool runs_on = false, has_exit = false, calls = false;
	const char *refusal = NULL;

	for_each_piece(piece, code, head) {
		runs_on |= find_dead(code, piece);
		head->flags |= piece->flags & (PIECE_UNSURE | PIECE_RED_ZONE);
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

	refusal = mark_exits(code, head, &has_exit);
	if (!refusal && runs_on && (state == FRAME_UNKNOWN || !has_exit))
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
	return !insn_is_call(last) && last->kind != INSN_JUMP;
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

void code_find_exits(struct code *code)
{
	GElf_Ehdr header = {};

	gelf_getehdr(binary_elf(code->binary), &header);
	find_last_calls(code);
	for (uint32_t i = 0; i < code->nr_pieces; i++) {
		struct piece *head = &code->pieces[i];
		struct plan_function function = { .symbol = head->symbol };
		enum frame_state state;

		if (head->owner != i || !head->symbol || head->symbol->flags & SYMBOL_PLT ||
		    head->flags & PIECE_FRAGMENT)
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
		head->function = code->plan->functions->len;
		g_array_append_val(code->plan->functions, function);
	}
}
