// SPDX-License-Identifier: MIT
#include "tools/unwind/machine.h"

#include <string.h>
#include <sys/ucontext.h>

#include "tools/symbols/x86.h"

void registers_from_perf(struct registers *registers, const uint64_t *words)
{
	/* perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, r8... */
	static const uint8_t from[NR_REGISTERS] = { 0, 3,  2,  1,  4,  5,  6,  7,
						    9, 10, 11, 12, 13, 14, 15, 16 };

	for (int i = 0; i < NR_REGISTERS; i++)
		registers->value[i] = words[from[i]];
	registers->pc = words[8];
	registers->known = ALL_REGISTERS;
}

void registers_from_ptrace(struct registers *registers, const struct user_regs_struct *from)
{
	*registers = (struct registers){
		.value = { from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
			   from->rbp, from->rsp, from->r8, from->r9, from->r10, from->r11,
			   from->r12, from->r13, from->r14, from->r15 },
		.pc = from->rip,
		.known = ALL_REGISTERS,
	};
}

void registers_from_context(struct registers *registers, const uint64_t *words)
{
	static const uint8_t from[NR_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};

	for (int i = 0; i < NR_REGISTERS; i++)
		registers->value[i] = words[from[i]];
	registers->pc = words[REG_RIP];
	registers->known = ALL_REGISTERS;
}

bool machine_ends_with_call(const uint8_t *code, uint64_t address, uint64_t *target)
{
	return x86_ends_with_call(code + CALL_SIZE_MAX, address, target);
}

size_t machine_instruction_size(const uint8_t *code, size_t size)
{
	struct x86_instruction instruction;

	return x86_decode(code, size, &instruction) ? instruction.is.length : 0;
}

bool machine_may_jump_to(const uint8_t *code, size_t size, uint64_t target)
{
	struct x86_instruction instruction;

	for (size_t at = 0; at < size; at += instruction.is.length) {
		if (!x86_decode(code + at, size - at, &instruction))
			return true;
		if ((instruction.is.meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
		     instruction.is.meta.category == ZYDIS_CATEGORY_COND_BR) &&
		    (instruction.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
		     at + instruction.is.length + instruction.operands[0].imm.value.s == target))
			return true;
	}
	return false;
}

bool machine_is_sigreturn(const uint8_t *code)
{
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	return !memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", SIGRETURN_SIZE);
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool sets_frame_pointer(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands)
{
	if (mnemonic == ZYDIS_MNEMONIC_MOV)
		return is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
		       is_register(&operands[1], ZYDIS_REGISTER_RSP);
	return mnemonic == ZYDIS_MNEMONIC_LEA && is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
	       operands[1].mem.base == ZYDIS_REGISTER_RSP;
}

static int64_t stack_growth(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands)
{
	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP)
		return mnemonic == ZYDIS_MNEMONIC_PUSH ? 8 : -8;
	if ((mnemonic != ZYDIS_MNEMONIC_SUB && mnemonic != ZYDIS_MNEMONIC_ADD) ||
	    !is_register(&operands[0], ZYDIS_REGISTER_RSP) ||
	    operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return 0;
	return mnemonic == ZYDIS_MNEMONIC_SUB ? operands[1].imm.value.s : -operands[1].imm.value.s;
}

bool machine_keeps_frame_pointer(const uint8_t *code, size_t size, uint64_t *below)
{
	struct x86_instruction instruction;
	bool keeps = false;

	*below = 0;
	for (size_t at = 0; x86_decode(code + at, size - at, &instruction);
	     at += instruction.is.length) {
		/*
		 * A check may come before the frame is made. The first branch after that ends the
		 * prologue.
		 */
		if (instruction.is.mnemonic == ZYDIS_MNEMONIC_RET ||
		    ((keeps || *below) &&
		     instruction.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE))
			break;
		*below += stack_growth(instruction.is.mnemonic, instruction.operands);
		if (sets_frame_pointer(instruction.is.mnemonic, instruction.operands)) {
			keeps = true;
			*below = 0;
		}
	}
	return keeps;
}
