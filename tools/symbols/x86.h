/* SPDX-License-Identifier: MIT */
/* Whole x86-64 instructions, by Zydis. */
#ifndef TOOLS_SYMBOLS_X86_H
#define TOOLS_SYMBOLS_X86_H

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

/* Enough for any call, without its prefixes. */
#define X86_CALL_BYTES 7

struct x86_instruction {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction);

/*
 * Whether the X86_CALL_BYTES before @end, which is at @address, end with a call. Sets *@target to
 * where it goes, or to 0 if it is indirect.
 */
bool x86_ends_with_call(const uint8_t *end, uint64_t address, uint64_t *target);

#endif
