// SPDX-License-Identifier: MIT
/* What a binary's unwind tables say of its code: where frames are empty, and where handlers are. */
#include <dwarf.h>
#include <stdlib.h>

#include "tools/patch/code.h"

#define DWARF_RSP 7

/* Bytes that load at @address. Reading past @end gives zeros, and sets @failed. */
struct cursor {
	const uint8_t *at, *end;
	uint64_t address;
	bool failed;
};

enum frame_state code_frame_state(const struct code *code, uint32_t insn)
{
	enum frame_state state = FRAME_BUILT;
	Dwarf_Op room[3], *steps;
	Dwarf_Frame *frame;
	size_t count;

	if (!code->cfi ||
	    dwarf_cfi_addrframe(code->cfi, insn_address(code, &code->insns[insn]), &frame))
		return FRAME_UNKNOWN;
	if (!dwarf_frame_cfa(frame, &steps, &count) && count == 1 && steps->atom == DW_OP_bregx &&
	    steps->number == DWARF_RSP && steps->number2 == 8)
		state = FRAME_EMPTY;
	if (!dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &steps,
				  &count) &&
	    !count)
		state = FRAME_OUTERMOST;
	free(frame);
	return state;
}

static uint8_t read_byte(struct cursor *cursor)
{
	if (cursor->at >= cursor->end) {
		cursor->failed = true;
		return 0;
	}
	cursor->address++;
	return *cursor->at++;
}

/* A number in the format that the low bits of a DW_EH_PE @encoding give. */
static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
	static const uint8_t widths[8] = { [DW_EH_PE_absptr] = 64,
					   [DW_EH_PE_udata2] = 16,
					   [DW_EH_PE_udata4] = 32,
					   [DW_EH_PE_udata8] = 64 };
	unsigned int bits = 0, width = widths[encoding & 7];
	uint64_t value = 0, byte = 0x80;

	for (; (encoding & 7) == DW_EH_PE_uleb128 && byte & 0x80 && bits < 64; bits += 7) {
		byte = read_byte(cursor);
		value |= (byte & 0x7f) << bits;
	}
	for (; bits < width; bits += 8)
		value |= (uint64_t)read_byte(cursor) << bits;
	cursor->failed |= !bits;
	if (encoding & DW_EH_PE_signed && bits && bits < 64)
		value = (int64_t)(value << (64 - bits)) >> (64 - bits);
	return value;
}

static uint64_t read_pointer(struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = cursor->address, value = read_number(cursor, encoding);

	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? here + value : value;
}

/* Reads a table of call sites, in the form that C, C++ and Rust share. */
static bool pin_from_table(struct code *code, struct cursor *cursor, uint64_t function)
{
	uint8_t encoding = read_byte(cursor);
	uint64_t base = encoding == DW_EH_PE_omit ? function : read_pointer(cursor, encoding);
	uint64_t length;

	if (read_byte(cursor) != DW_EH_PE_omit)
		read_number(cursor, DW_EH_PE_uleb128);
	encoding = read_byte(cursor);
	length = read_number(cursor, DW_EH_PE_uleb128);
	if (length > (size_t)(cursor->end - cursor->at))
		return false;
	cursor->end = cursor->at + length;
	while (cursor->at < cursor->end && !cursor->failed) {
		uint32_t insn;
		uint64_t pad;

		read_number(cursor, encoding);
		read_number(cursor, encoding);
		pad = read_number(cursor, encoding);
		read_number(cursor, DW_EH_PE_uleb128);
		if (!pad)
			continue;
		insn = code_find(code, base + pad);
		if (insn == PLAN_NONE)
			return false;
		code->insns[insn].flags |= INSN_PINNED;
	}
	return !cursor->failed;
}

/* The bytes from @address to the end of its section. */
static struct cursor cursor_at(const struct code *code, uint64_t address, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	const uint8_t *bytes;
	uint64_t size;

	while (address - header->sh_addr >= header->sh_size || !(header->sh_flags & SHF_ALLOC)) {
		section = elf_nextscn(binary_elf(code->binary), section);
		if (!section || !gelf_getshdr(section, header))
			return (struct cursor){};
	}
	size = header->sh_addr + header->sh_size - address;
	bytes = binary_bytes(code->binary, address, size);
	return (struct cursor){ .at = bytes,
				.end = bytes ? bytes + size : NULL,
				.address = address };
}

/* How the entries that refer to @cie write the addresses of their code and of their table. */
static void read_encodings(const Dwarf_CIE *cie, uint8_t *of_code, uint8_t *of_table)
{
	struct cursor cursor = { .at = cie->augmentation_data };

	if (cie->augmentation[0] != 'z' || !cursor.at)
		return;
	cursor.end = cursor.at + cie->augmentation_data_size;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			*of_code = read_byte(&cursor);
		else if (*letter == 'L')
			*of_table = read_byte(&cursor);
		else if (*letter == 'P')
			read_number(&cursor, read_byte(&cursor));
	}
}

void code_pin_landing_pads(struct code *code)
{
	const unsigned char *ident = (void *)elf_getident(binary_elf(code->binary), NULL);
	uint8_t of_code = DW_EH_PE_absptr, of_table = DW_EH_PE_omit;
	Dwarf_Off next = 0, unused, cie_offset = -1;
	GElf_Shdr header, tables = {};
	Elf_Data *data = elf_rawdata(binary_section(code->binary, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry entry, cie;

	while (data && data->d_buf && !dwarf_next_cfi(ident, data, true, next, &next, &entry)) {
		struct cursor cursor = { .at = entry.fde.start, .end = entry.fde.end };
		uint64_t function, table;
		struct piece *piece;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_offset) {
			cie_offset = entry.fde.CIE_pointer;
			of_code = DW_EH_PE_absptr;
			of_table = DW_EH_PE_omit;
			if (cie_offset < data->d_size &&
			    !dwarf_next_cfi(ident, data, true, cie_offset, &unused, &cie) &&
			    dwarf_cfi_cie_p(&cie))
				read_encodings(&cie.cie, &of_code, &of_table);
		}
		if (of_table == DW_EH_PE_omit)
			continue;
		cursor.address = header.sh_addr + (cursor.at - (uint8_t *)data->d_buf);
		function = read_pointer(&cursor, of_code);
		read_number(&cursor, of_code);
		read_number(&cursor, DW_EH_PE_uleb128);
		table = read_pointer(&cursor, of_table);
		piece = code_piece_at(code, function);
		if (!table || !piece)
			continue;
		cursor = cursor_at(code, table, &tables);
		if (!pin_from_table(code, &cursor, function))
			piece_refuse(piece, "its exception table cannot be read");
	}
}
