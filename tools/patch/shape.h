/* SPDX-License-Identifier: MIT */
/* The little that patching needs to know of an instruction. */
#ifndef TOOLS_PATCH_SHAPE_H
#define TOOLS_PATCH_SHAPE_H

#include <stddef.h>
#include <stdint.h>

/**
 * struct shape - what holds for an instruction, whatever its displacement and immediate are
 * @kind:	an enum insn_kind
 * @field:	where its distance from %rip or to its destination starts, or 0
 * @numbers:	where any other displacement or immediate of 32 bits or more starts, or 0
 * @stack_sign:	where the last byte of a displacement from %rsp is, if it reaches memory; or 0
 * @uses_memory: it names an operand in memory
 * @flags:	what it makes of its piece
 */
struct shape {
	uint8_t length, kind, field;
	uint8_t numbers[2];
	uint8_t stack_sign;
	uint8_t is_lea : 1, uses_memory : 1;
	uint8_t flags;
};

/* The instruction at @bytes, of which @size are there. One byte of INSN_BAD if there is none. */
struct shape shape_of(const uint8_t *bytes, size_t size);

#endif
