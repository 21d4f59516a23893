// SPDX-License-Identifier: MIT
/* Function bounds from unwind tables, which stripping leaves in place. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "tools/symbols/binary.h"

struct reader {
	const uint8_t *at, *end;
	size_t word;
};

/* Reads a number in one of the fixed-size DW_EH_PE formats, which is all that linkers leave. */
static bool read_number(struct reader *reader, uint8_t encoding, uint64_t *value)
{
	const size_t sizes[8] = {
		[DW_EH_PE_absptr] = reader->word,
		[DW_EH_PE_udata2] = 2,
		[DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};
	size_t size = sizes[encoding & 7];

	if (!size || reader->end - reader->at < (ptrdiff_t)size)
		return false;
	*value = 0;
	memcpy(value, reader->at, size);
	reader->at += size;
	if (encoding & DW_EH_PE_signed)
		*value = (int64_t)(*value << (64 - 8 * size)) >> (64 - 8 * size);
	return true;
}

/* How the entries that refer to @cie write their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie, size_t word)
{
	struct reader reader = { .at = cie->augmentation_data, .word = word };
	uint64_t personality;

	if (cie->augmentation[0] != 'z' || !reader.at)
		return DW_EH_PE_absptr;
	reader.end = reader.at + cie->augmentation_data_size;
	for (const char *letter = cie->augmentation + 1; *letter && reader.at < reader.end;
	     letter++) {
		if (*letter == 'R')
			return *reader.at;
		if (*letter == 'L')
			reader.at++;
		if (*letter == 'P' && !read_number(&reader, *reader.at++, &personality))
			return DW_EH_PE_omit;
	}
	return DW_EH_PE_absptr;
}

void eh_frame_symbols(const struct binary *binary, GArray *symbols)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(binary->elf, NULL);
	size_t word = gelf_getclass(binary->elf) == ELFCLASS32 ? 4 : 8;
	Dwarf_Off next = 0, unused, cie_offset = -1;
	uint8_t encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry, cie;
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(binary_section(binary, ".eh_frame", &header), NULL);

	if (!data || !data->d_buf || !ident)
		return;
	while (!dwarf_next_cfi(ident, data, true, next, &next, &entry)) {
		struct symbol symbol = { .flags = SYMBOL_UNNAMED };
		struct reader reader = { .at = entry.fde.start,
					 .end = entry.fde.end,
					 .word = word };

		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_offset) {
			cie_offset = entry.fde.CIE_pointer;
			encoding = DW_EH_PE_omit;
			if (cie_offset < data->d_size &&
			    !dwarf_next_cfi(ident, data, true, cie_offset, &unused, &cie) &&
			    dwarf_cfi_cie_p(&cie))
				encoding = address_encoding(&cie.cie, word);
		}
		if (!read_number(&reader, encoding, &symbol.address) ||
		    !read_number(&reader, encoding, &symbol.size))
			continue;
		if ((encoding & 0x70) == DW_EH_PE_pcrel)
			symbol.address +=
				header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf);
		if (symbol.size && binary_bytes(binary, symbol.address, symbol.size))
			g_array_append_val(symbols, symbol);
	}
}
