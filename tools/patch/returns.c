// SPDX-License-Identifier: MIT
/*
 * Finds code for which a return address is more than the place to come back to. What follows a call
 * of such code may be data that it reads, and the call may come back further on.
 */
#include "tools/patch/registers.h"

#define LOOK_AHEAD 24
#define NO_FRAME (-1)

/* How far the return address is above %rsp, and above %rbp. */
struct depth {
	int64_t stack, frame;
};

static bool is_pop(const uint8_t *bytes)
{
	bytes += bytes[0] == 0x41;
	return (bytes[0] & 0xf8) == 0x58 || bytes[0] == 0x8f || bytes[0] == 0x9d;
}

/* Follows what a prologue does to the stack. Returns false for anything else that moves it. */
static bool follow_stack(const struct code *code, const struct insn *insn, struct depth *depth)
{
	const uint8_t *bytes = insn_bytes(code, insn);
	int32_t size;

	if (insn_is_push(code, insn)) {
		depth->stack += 8;
	} else if (is_pop(bytes)) {
		depth->stack -= 8;
		depth->frame = NO_FRAME;
	} else if (!memcmp(bytes, "\x48\x89\xe5", 3)) { /* mov %rsp, %rbp */
		depth->frame = depth->stack;
	} else if (!memcmp(bytes, "\x48\x83\xec", 3)) { /* sub $size, %rsp */
		depth->stack += bytes[3];
		return bytes[3] < 0x80;
	} else if (!memcmp(bytes, "\x48\x81\xec", 3)) {
		memcpy(&size, bytes + 3, sizeof(size));
		depth->stack += size;
		return size >= 0;
	} else if ((bytes[0] & 0xfa) == 0x48) {
		return (bytes[2] & 0xc7) != 0xc4 &&
		       ((bytes[1] != 0x8b && bytes[1] != 0x8d) || (bytes[2] & 0x38) != 0x20);
	}
	return bytes[0] != 0xc8 && bytes[0] != 0xc9; /* enter and leave */
}

/* A quick look at the bytes, since decoding the start of every function would take too long. */
static bool may_reach_slot(const uint8_t *bytes, unsigned int length, struct depth depth)
{
	for (unsigned int i = 1; i < length; i++) {
		if (bytes[i] == 0x24 && (!depth.stack || bytes[i + 1] == (uint8_t)depth.stack))
			return true;
		if ((bytes[i] & 0xc7) == 0x45 && bytes[i + 1] == depth.frame)
			return true;
	}
	return false;
}

static bool is_slot(const ZydisDecodedOperand *operand, struct depth depth)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
		return false;
	if (operand->mem.base == ZYDIS_REGISTER_RSP)
		return operand->mem.disp.value == depth.stack;
	return operand->mem.base == ZYDIS_REGISTER_RBP && operand->mem.disp.value == depth.frame;
}

static bool misuses_slot(const struct code *code, const struct insn *insn, struct depth depth)
{
	const ZydisDecodedOperand *to, *from;
	struct x86_instruction found;

	if (!may_reach_slot(insn_bytes(code, insn), insn->length, depth) ||
	    !insn_decode(code, insn, &found) || found.is.operand_count_visible != 2)
		return false;
	to = &found.operands[0];
	from = &found.operands[1];

	/* "lock or $0, (%rsp)" is a fence. */
	if (is_slot(to, depth))
		return to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		       (from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || from->imm.value.u);
	return is_slot(from, depth) && (from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ||
					(found.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
					 register_uses(code, insn) & USE_AS_POINTER));
}

/* Whether code that is called at @insn pops its return address, changes it, or reads through it. */
static bool uses_return_address(const struct code *code, const struct insn *insn)
{
	struct depth depth = { .frame = NO_FRAME };

	for (int steps = 0; steps < LOOK_AHEAD; steps++, insn++) {
		if ((steps && insn->flags & INSN_FIRST) ||
		    (insn->kind > INSN_BRANCH && insn->kind != INSN_ENDBR))
			return false;
		if (misuses_slot(code, insn, depth))
			return true;
		if (!follow_stack(code, insn, &depth))
			return false;
		if (depth.stack < 0)
			return true;
	}
	return false;
}

static void refuse_callers(struct code *code, struct piece *piece)
{
	for (uint32_t i = piece->first; i < piece->padding; i++) {
		const struct insn *insn = &code->insns[i];
		uint32_t target;

		target = insn->kind == INSN_CALL ? code_find(code, insn_target(code, insn))
						 : PLAN_NONE;
		if (target != PLAN_NONE && code_piece_of(code, target)->flags & PIECE_USES_RETURN &&
		    uses_return_address(code, &code->insns[target]))
			piece_refuse(piece, "data may follow one of its calls");
	}
}

void code_find_return_tricks(struct code *code)
{
	struct piece *end = code->pieces + code->nr_pieces;
	bool any = false;

	for (struct piece *piece = code->pieces; piece < end; piece++) {
		bool starts_so = piece->flags & PIECE_CALLED &&
				 uses_return_address(code, &code->insns[piece->first]);

		if (starts_so)
			piece_refuse(piece, "it works with its return address");
		if (starts_so || piece->flags & PIECE_CALLED_WITHIN) {
			piece->flags |= PIECE_USES_RETURN;
			any = true;
		}
	}
	for (struct piece *piece = code->pieces; any && piece < end; piece++)
		refuse_callers(code, piece);
}

bool code_returns_elsewhere(const struct code *code, const struct insn *ret)
{
	if (ret->flags & INSN_FIRST || ret[-1].kind != INSN_PLAIN)
		return false;
	return insn_is_push(code, ret - 1) ||
	       misuses_slot(code, ret - 1, (struct depth){ .frame = NO_FRAME });
}
