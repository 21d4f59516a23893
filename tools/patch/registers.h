/* SPDX-License-Identifier: MIT */
/* Follows a value through the registers, for a few instructions back or on. */
#ifndef TOOLS_PATCH_REGISTERS_H
#define TOOLS_PATCH_REGISTERS_H

#include "tools/patch/code.h"
#include "tools/symbols/x86.h"

bool insn_decode(const struct code *code, const struct insn *insn, struct x86_instruction *out);

/* The 64-bit register that @operand is a part of; or ZYDIS_REGISTER_NONE, which is 0. */
ZydisRegister whole_register(const ZydisDecodedOperand *operand);

/* Steps back from *@insn, in a straight line, to whatever last wrote @reg. */
bool register_find_writer(const struct code *code, const struct insn **insn, ZydisRegister reg,
			  struct x86_instruction *out);

/* Whether @reg holds the same number, or file address, whenever @insn runs. */
bool register_is_constant(const struct code *code, const struct insn *insn, ZydisRegister reg,
			  uint64_t *value);

enum register_use {
	USE_IN_SUM = 1 << 0,
	USE_AS_POINTER = 1 << 1, /* to memory that is read or written */
};

/* What is done soon after with the value that @insn puts in a register. */
unsigned int register_uses(const struct code *code, const struct insn *insn);

#endif
