// SPDX-License-Identifier: MIT
/* What a binary's unwind tables say of its code: where frames are empty, and where handlers are. */
#include <dwarf.h>
#include <stdlib.h>

#include "tools/patch/code.h"
#include "tools/symbols/ehframe.h"

#define DWARF_RSP 7

/* The rules that gcc gives for what follows a retpoline in line are wrong. */
static Dwarf_Frame *frame_at(const struct code *code, uint32_t insn)
{
	Dwarf_Frame *frame;

	if (!code->cfi ||
	    (!(code->insns[insn].flags & INSN_FIRST) &&
	     code_piece_of(code, insn)->flags & PIECE_RETPOLINE) ||
	    dwarf_cfi_addrframe(code->cfi, insn_address(code, &code->insns[insn]), &frame))
		return NULL;
	return frame;
}

static uint64_t bytes_of(Dwarf_Frame *frame)
{
	Dwarf_Op *steps;
	size_t count;

	if (dwarf_frame_cfa(frame, &steps, &count) || count != 1 || steps->atom != DW_OP_bregx ||
	    steps->number != DWARF_RSP)
		return UINT64_MAX;
	return steps->number2 - sizeof(uint64_t);
}

uint64_t code_frame_bytes(const struct code *code, uint32_t insn)
{
	Dwarf_Frame *frame = frame_at(code, insn);
	uint64_t bytes = frame ? bytes_of(frame) : UINT64_MAX;

	free(frame);
	return bytes;
}

enum frame_state code_frame_state(const struct code *code, uint32_t insn)
{
	Dwarf_Frame *frame = frame_at(code, insn);
	enum frame_state state;
	Dwarf_Op room[3], *steps;
	size_t count;

	if (!frame)
		return FRAME_UNKNOWN;
	state = bytes_of(frame) ? FRAME_BUILT : FRAME_EMPTY;
	if (!dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &steps,
				  &count) &&
	    !count)
		state = FRAME_OUTERMOST;
	free(frame);
	return state;
}

/* Reads a table of call sites, in the form that C, C++ and Rust share. */
static bool pin_from_table(struct code *code, struct eh_cursor *cursor, uint64_t function)
{
	uint8_t encoding = eh_read_byte(cursor);
	uint64_t base = encoding == DW_EH_PE_omit ? function : eh_read_pointer(cursor, encoding);
	uint64_t length;

	if (eh_read_byte(cursor) != DW_EH_PE_omit)
		eh_read_number(cursor, DW_EH_PE_uleb128);
	encoding = eh_read_byte(cursor);
	length = eh_read_number(cursor, DW_EH_PE_uleb128);
	if (length > (size_t)(cursor->end - cursor->at))
		return false;
	cursor->end = cursor->at + length;
	while (cursor->at < cursor->end && !cursor->failed) {
		uint32_t insn;
		uint64_t pad;

		eh_read_number(cursor, encoding);
		eh_read_number(cursor, encoding);
		pad = eh_read_number(cursor, encoding);
		eh_read_number(cursor, DW_EH_PE_uleb128);
		if (!pad)
			continue;
		insn = code_find(code, base + pad);
		if (insn == PLAN_NONE)
			return false;
		/* What looked like a pointer to a handler was a mere number. */
		code->insns[insn].flags &= ~INSN_TAKEN;
		code->insns[insn].flags |= INSN_PINNED;
	}
	return !cursor->failed;
}

/* The bytes from @address to the end of its section. */
static struct eh_cursor cursor_at(const struct code *code, uint64_t address, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	const uint8_t *bytes;
	uint64_t size;

	while (address - header->sh_addr >= header->sh_size || !(header->sh_flags & SHF_ALLOC)) {
		section = elf_nextscn(binary_elf(code->binary), section);
		if (!section || !gelf_getshdr(section, header))
			return (struct eh_cursor){};
	}
	size = header->sh_addr + header->sh_size - address;
	bytes = binary_bytes(code->binary, address, size);
	return (struct eh_cursor){ .at = bytes,
				   .end = bytes ? bytes + size : NULL,
				   .address = address };
}

struct pinning {
	struct code *code;
	GElf_Shdr tables; /* the section of the latest */
};

static void pin_entry(void *data, const struct eh_entry *entry)
{
	struct pinning *pinning = data;
	struct piece *piece = entry->table ? code_piece_at(pinning->code, entry->start) : NULL;
	struct eh_cursor cursor;

	if (!piece)
		return;
	cursor = cursor_at(pinning->code, entry->table, &pinning->tables);
	if (!cursor.at || !pin_from_table(pinning->code, &cursor, entry->start))
		piece_refuse(piece, "its exception table cannot be read");
}

void code_pin_landing_pads(struct code *code)
{
	eh_frame_each(code->binary, pin_entry, &(struct pinning){ .code = code });
}
