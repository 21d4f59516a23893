// SPDX-License-Identifier: MIT
#include "tools/symbols/ehframe.h"

#include <dwarf.h>

uint8_t eh_read_byte(struct eh_cursor *cursor)
{
	if (cursor->at >= cursor->end) {
		cursor->failed = true;
		return 0;
	}
	cursor->address++;
	return *cursor->at++;
}

uint64_t eh_read_number(struct eh_cursor *cursor, uint8_t encoding)
{
	static const uint8_t widths[8] = { [DW_EH_PE_absptr] = 64,
					   [DW_EH_PE_udata2] = 16,
					   [DW_EH_PE_udata4] = 32,
					   [DW_EH_PE_udata8] = 64 };
	unsigned int bits = 0, width = widths[encoding & 7];
	uint64_t value = 0, byte = 0x80;

	for (; (encoding & 7) == DW_EH_PE_uleb128 && byte & 0x80 && bits < 64; bits += 7) {
		byte = eh_read_byte(cursor);
		value |= (byte & 0x7f) << bits;
	}
	for (; bits < width; bits += 8)
		value |= (uint64_t)eh_read_byte(cursor) << bits;
	cursor->failed |= !bits;
	if (encoding & DW_EH_PE_signed && bits && bits < 64)
		value = (int64_t)(value << (64 - bits)) >> (64 - bits);
	return value;
}

uint64_t eh_read_pointer(struct eh_cursor *cursor, uint8_t encoding)
{
	uint64_t here = cursor->address, value = eh_read_number(cursor, encoding);

	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? here + value : value;
}

/* How the entries that refer to @cie write the addresses of their code and of their table. */
static void read_encodings(const Dwarf_CIE *cie, uint8_t *of_code, uint8_t *of_table)
{
	struct eh_cursor cursor = { .at = cie->augmentation_data };

	if (cie->augmentation[0] != 'z' || !cursor.at)
		return;
	cursor.end = cursor.at + cie->augmentation_data_size;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			*of_code = eh_read_byte(&cursor);
		else if (*letter == 'L')
			*of_table = eh_read_byte(&cursor);
		else if (*letter == 'P')
			eh_read_number(&cursor, eh_read_byte(&cursor));
	}
}

void eh_frame_each(const struct binary *binary,
		   void (*visit)(void *data, const struct eh_entry *entry), void *data)
{
	const unsigned char *ident = (void *)elf_getident(binary_elf(binary), NULL);
	uint8_t of_code = DW_EH_PE_absptr, of_table = DW_EH_PE_omit;
	Dwarf_Off next = 0, unused, cie_offset = -1;
	GElf_Shdr header;
	Elf_Data *section = elf_rawdata(binary_section(binary, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry found, cie;

	if (!section || !section->d_buf || !ident)
		return;
	while (!dwarf_next_cfi(ident, section, true, next, &next, &found)) {
		struct eh_cursor cursor = { .at = found.fde.start, .end = found.fde.end };
		struct eh_entry entry = {};

		if (dwarf_cfi_cie_p(&found))
			continue;
		if (found.fde.CIE_pointer != cie_offset) {
			if (found.fde.CIE_pointer >= section->d_size ||
			    dwarf_next_cfi(ident, section, true, found.fde.CIE_pointer, &unused,
					   &cie) ||
			    !dwarf_cfi_cie_p(&cie))
				continue;
			cie_offset = found.fde.CIE_pointer;
			of_code = ident[EI_CLASS] == ELFCLASS32 ? DW_EH_PE_udata4 : DW_EH_PE_absptr;
			of_table = DW_EH_PE_omit;
			read_encodings(&cie.cie, &of_code, &of_table);
		}
		cursor.address = header.sh_addr + (cursor.at - (uint8_t *)section->d_buf);
		entry.start = eh_read_pointer(&cursor, of_code);
		entry.size = eh_read_number(&cursor, of_code);
		if (cursor.failed)
			continue;
		if (of_table != DW_EH_PE_omit) {
			eh_read_number(&cursor, DW_EH_PE_uleb128);
			entry.table = eh_read_pointer(&cursor, of_table);
		}
		visit(data, &entry);
	}
}
