// SPDX-License-Identifier: MIT
/*
 * Asks Zydis about instructions, and remembers the answers. A shape depends only on the bytes
 * before the displacement, and a program has few different ones: a trie of those is several times
 * as fast as decoding.
 */
#include "tools/patch/shape.h"

#include <Zydis/Zydis.h>

#include "tools/patch/code.h"

#define RSP 4
#define RBP 5
#define MAX_NODES 16384
#define MAX_SHAPES (UINT16_MAX - MAX_NODES)

/* An entry is 0, the number of a node, or MAX_NODES plus the number of a shape. */
static uint16_t nodes[MAX_NODES][256];
static struct shape shapes[MAX_SHAPES];
static unsigned int nr_nodes = 1, nr_shapes;

static bool has_relative_operand(const ZydisDecodedInstruction *found)
{
	return found->raw.imm[0].is_relative;
}

static enum insn_kind kind_of_opcode(const ZydisDecodedInstruction *found)
{
	unsigned int row = found->opcode >> 4;

	if (has_relative_operand(found))
		return row == 7 || row == 8 ? INSN_BRANCH : INSN_ODD_BRANCH;
	return INSN_PLAIN;
}

static enum insn_kind kind_of(const ZydisDecodedInstruction *found)
{
	bool far = found->opcode == 0xff && found->raw.modrm.reg & 1;

	switch (found->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		/* The others of this name are hints that some processor may act on. */
		return found->opcode == 0x90 || found->opcode == 0x1f ? INSN_NOP : INSN_PLAIN;
	case ZYDIS_MNEMONIC_JMP:
		return far			     ? INSN_BAD
		       : has_relative_operand(found) ? INSN_JUMP
						     : INSN_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
		return far			     ? INSN_BAD
		       : has_relative_operand(found) ? INSN_CALL
						     : INSN_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return found->opcode == 0xc3 ? INSN_RETURN : INSN_BAD;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	/* These are what the letters l to o of a text look like. */
	case ZYDIS_MNEMONIC_INSB:
	case ZYDIS_MNEMONIC_INSD:
	case ZYDIS_MNEMONIC_OUTSB:
	case ZYDIS_MNEMONIC_OUTSD:
		return INSN_BAD;
	case ZYDIS_MNEMONIC_ADD:
		/* Two bytes of zeros add a part of %rax to what it points at. No code does that. */
		return found->opcode || found->length != 2 || found->raw.modrm.mod ||
				       found->raw.modrm.reg || found->raw.modrm.rm
			       ? INSN_PLAIN
			       : INSN_BAD;
	case ZYDIS_MNEMONIC_ENDBR64:
		return INSN_ENDBR;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return INSN_SYSCALL;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSN_TRAP;
	default:
		return kind_of_opcode(found);
	}
}

static unsigned int stack_use(const ZydisDecodedInstruction *found)
{
	bool is_register = found->raw.modrm.mod == 3;
	unsigned int reg = found->raw.modrm.reg | found->raw.rex.R << 3;
	unsigned int rm = found->raw.modrm.rm | found->raw.rex.B << 3;

	if (found->mnemonic != ZYDIS_MNEMONIC_MOV)
		return 0;
	if ((found->opcode == 0x8b && reg == RSP) ||
	    (found->opcode == 0x89 && is_register && rm == RSP))
		return PIECE_SETS_STACK;
	return found->opcode == 0x89 && is_register && reg == RSP && rm == RBP ? PIECE_HAS_FRAME
									       : 0;
}

static void describe_memory(struct shape *shape, const ZydisDecodedInstruction *found)
{
	const ZydisDecodedInstructionRaw *raw = &found->raw;

	if (raw->modrm.mod == 0 && raw->modrm.rm == 5) {
		shape->field = raw->disp.offset;
		if (found->address_width != 64)
			shape->kind = INSN_BAD;
	} else if (raw->disp.size >= 32) {
		shape->numbers[0] = raw->disp.offset;
	}
	if (raw->disp.size && raw->modrm.rm == RSP && raw->sib.base == RSP && !raw->rex.B &&
	    !shape->is_lea)
		shape->stack_sign = raw->disp.offset + raw->disp.size / 8 - 1;
	shape->uses_memory = raw->modrm.mod != 3 && !shape->is_lea && shape->kind != INSN_NOP;
	shape->flags |= stack_use(found);
}

static struct shape describe(const ZydisDecodedInstruction *found)
{
	struct shape shape = { .length = found->length,
			       .kind = kind_of(found),
			       .is_lea = found->mnemonic == ZYDIS_MNEMONIC_LEA };

	if (has_relative_operand(found)) {
		shape.field = found->raw.imm[0].offset;
		if (found->raw.imm[0].size == 16)
			shape.kind = INSN_BAD;
	} else if (found->raw.imm[0].size >= 32) {
		shape.numbers[1] = found->raw.imm[0].offset;
	}
	if (found->attributes & ZYDIS_ATTRIB_HAS_MODRM)
		describe_memory(&shape, found);
	if (shape.kind == INSN_JUMP_INDIRECT)
		shape.flags |= PIECE_INDIRECT;
	if (shape.kind == INSN_SYSCALL)
		shape.flags |= PIECE_SYSCALL;
	if (shape.kind == INSN_BAD)
		shape.flags |= PIECE_UNSURE;
	return shape;
}

static void remember(const uint8_t *bytes, const ZydisDecodedInstruction *found, struct shape shape)
{
	unsigned int length = found->raw.disp.size     ? found->raw.disp.offset
			      : found->raw.imm[0].size ? found->raw.imm[0].offset
						       : found->length;
	unsigned int node = 0;

	/* 3DNow! has its opcode at the end. */
	if (found->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW || nr_nodes + length > MAX_NODES ||
	    nr_shapes == MAX_SHAPES)
		return;
	for (; length > 1 && node < MAX_NODES; length--, bytes++) {
		if (!nodes[node][*bytes])
			nodes[node][*bytes] = nr_nodes++;
		node = nodes[node][*bytes];
	}
	if (node < MAX_NODES && !nodes[node][*bytes]) {
		shapes[nr_shapes] = shape;
		nodes[node][*bytes] = MAX_NODES + nr_shapes++;
	}
}

static struct shape decode(const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction found;
	ZydisDecoder decoder;
	struct shape shape;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &found)))
		return (struct shape){ .length = 1, .kind = INSN_BAD, .flags = PIECE_UNSURE };
	shape = describe(&found);
	remember(bytes, &found, shape);
	return shape;
}

struct shape shape_of(const uint8_t *bytes, size_t size)
{
	unsigned int entry = 0;

	for (size_t i = 0; i < size && entry < MAX_NODES; i++) {
		entry = nodes[entry][bytes[i]];
		if (!entry)
			break;
	}
	if (entry >= MAX_NODES && shapes[entry - MAX_NODES].length <= size)
		return shapes[entry - MAX_NODES];
	return decode(bytes, size);
}
