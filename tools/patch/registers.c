// SPDX-License-Identifier: MIT
#include "tools/patch/registers.h"

#define LOOK_BACK 24
#define LOOK_AHEAD 48

bool insn_decode(const struct code *code, const struct insn *insn, struct x86_instruction *out)
{
	return x86_decode(insn_bytes(code, insn), insn->length, out);
}

static ZydisRegister enclosing(ZydisRegister reg)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

ZydisRegister whole_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? enclosing(operand->reg.value)
							    : ZYDIS_REGISTER_NONE;
}

/* A set of general registers, with @reg alone in it; or the empty set for any other kind. */
static unsigned int set_of(ZydisRegister reg)
{
	reg = enclosing(reg);
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
		       ? 1U << (reg - ZYDIS_REGISTER_RAX)
		       : 0;
}

/* The registers on which @found does any of @actions, whether it names them or not. */
static unsigned int registers_of(const struct x86_instruction *found, unsigned int actions)
{
	unsigned int set = 0;

	for (unsigned int i = 0; i < found->is.operand_count; i++) {
		if (found->operands[i].actions & actions)
			set |= set_of(whole_register(&found->operands[i]));
	}
	return set;
}

bool register_find_writer(const struct code *code, const struct insn **insn, ZydisRegister reg,
			  struct x86_instruction *out)
{
	for (int steps = 0; steps < LOOK_BACK && !((*insn)->flags & INSN_FIRST); steps++) {
		(*insn)--;
		if (!insn_goes_on(*insn) || insn_is_call(*insn) || (*insn)->kind == INSN_SYSCALL ||
		    !insn_decode(code, *insn, out))
			return false;
		if (registers_of(out, ZYDIS_OPERAND_ACTION_MASK_WRITE) & set_of(reg))
			return true;
	}
	return false;
}

bool register_is_constant(const struct code *code, const struct insn *insn, ZydisRegister reg,
			  uint64_t *value)
{
	const struct insn *writer = insn;
	const ZydisDecodedOperand *to, *from;
	struct x86_instruction found;

	if (!register_find_writer(code, &writer, reg, &found) || found.operands->size < 32)
		return false;
	for (; insn > writer; insn--) {
		if (insn->branches != PLAN_NONE || code_is_entered(code, insn))
			return false;
	}
	to = &found.operands[0];
	from = &found.operands[1];
	switch (found.is.mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
		*value = 0;
		return whole_register(from) == reg;
	case ZYDIS_MNEMONIC_LEA:
		*value = writer->field ? insn_target(code, writer) : 0;
		return writer->field;
	case ZYDIS_MNEMONIC_MOV:
		if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			*value = from->imm.value.u;
		else if (!register_is_constant(code, writer, whole_register(from), value))
			return false;
		*value &= UINT64_MAX >> (64 - to->size);
		return true;
	default:
		return false;
	}
}

static unsigned int uses_by(const struct x86_instruction *found, unsigned int holders)
{
	ZydisMnemonic mnemonic = found->is.mnemonic;
	unsigned int uses = 0;

	for (unsigned int i = 0; i < found->is.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &found->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && mnemonic != ZYDIS_MNEMONIC_NOP &&
		    (set_of(operand->mem.base) | set_of(operand->mem.index)) & holders)
			uses |= mnemonic == ZYDIS_MNEMONIC_LEA ? USE_IN_SUM : USE_AS_POINTER;
	}
	if (!(registers_of(found, ZYDIS_OPERAND_ACTION_MASK_READ) & holders))
		return uses;
	if (found->is.meta.category == ZYDIS_CATEGORY_STRINGOP)
		return uses | USE_AS_POINTER;
	return found->is.meta.category == ZYDIS_CATEGORY_BINARY && mnemonic != ZYDIS_MNEMONIC_CMP
		       ? uses | USE_IN_SUM
		       : uses;
}

static const struct insn *next_to_run(const struct code *code, const struct insn *insn)
{
	uint32_t target;

	if (insn->kind != INSN_JUMP)
		return insn_goes_on(insn) && !insn_is_call(insn) && !(insn[1].flags & INSN_FIRST)
			       ? insn + 1
			       : NULL;
	target = code_find(code, insn_target(code, insn));
	return target == PLAN_NONE ? NULL : &code->insns[target];
}

unsigned int register_uses(const struct code *code, const struct insn *insn)
{
	struct x86_instruction found;
	unsigned int holders, uses = 0;

	if (!insn_decode(code, insn, &found))
		return 0;
	holders = set_of(whole_register(found.operands)) &
		  registers_of(&found, ZYDIS_OPERAND_ACTION_MASK_WRITE);
	for (int steps = 0; holders && steps < LOOK_AHEAD; steps++) {
		unsigned int used, written;
		bool copies;

		insn = next_to_run(code, insn);
		if (!insn || !insn_decode(code, insn, &found))
			break;
		used = uses_by(&found, holders);
		uses |= used;
		written = registers_of(&found, ZYDIS_OPERAND_ACTION_MASK_WRITE);
		copies = found.is.meta.category == ZYDIS_CATEGORY_CMOV ||
			 found.is.meta.category == ZYDIS_CATEGORY_DATAXFER;
		if (used == USE_IN_SUM ||
		    (copies && registers_of(&found, ZYDIS_OPERAND_ACTION_MASK_READ) & holders))
			holders |= written;
		else
			holders &= ~registers_of(&found, ZYDIS_OPERAND_ACTION_WRITE);
	}
	return uses;
}
