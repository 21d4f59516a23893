// SPDX-License-Identifier: MIT
/* Names each stub of a procedure linkage table after the function that it leads to. */
#include "tools/symbols/binary.h"

#define STUB_SIZE 16

GArray *binary_import_slots(const struct binary *binary)
{
	GArray *slots = g_array_new(false, false, sizeof(struct import_slot));
	Elf *elf = binary->elf;
	GElf_Shdr header, table_header;
	GElf_Rela relocation;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *relocations, *table;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC) ||
		    !gelf_getshdr(elf_getscn(elf, header.sh_link), &table_header))
			continue;
		relocations = elf_getdata(section, NULL);
		table = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
		for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
			struct import_slot slot = { .address = relocation.r_offset,
						    .type = GELF_R_TYPE(relocation.r_info) };
			size_t index = GELF_R_SYM(relocation.r_info);

			if (index && gelf_getsym(table, index, &entry))
				slot.name = elf_strptr(elf, table_header.sh_link, entry.st_name);
			if (slot.name)
				g_array_append_val(slots, slot);
		}
	}
	return slots;
}

static GHashTable *names_by_slot(const struct binary *binary)
{
	g_autoptr(GArray) slots = binary_import_slots(binary);
	GHashTable *names = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < slots->len; i++) {
		const struct import_slot *slot = &g_array_index(slots, struct import_slot, i);

		g_hash_table_insert(names, GSIZE_TO_POINTER(slot->address), (void *)slot->name);
	}
	return names;
}

/* jmp *slot(%rip), perhaps after endbr64 and a bnd prefix */
static uint64_t slot_x86_64(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = code[0] == 0xf3 ? 4 : 0;
	int32_t distance;

	at += code[at] == 0xf2;
	if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	memcpy(&distance, code + at + 2, sizeof(distance));
	return address + at + 6 + distance;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t slot_aarch64(const uint8_t *code, uint64_t address)
{
	uint32_t words[2];
	uint64_t pages;

	memcpy(words, code, sizeof(words));
	if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (words[0] >> 3 & 0x1ffffc) | (words[0] >> 29 & 3);
	return (address & ~0xfffULL) + ((int64_t)(pages << 43) >> 31) +
	       (words[1] >> 10 & 0xfff) * 8;
}

void plt_symbols(const struct binary *binary, GArray *symbols)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GHashTable) slots = names_by_slot(binary);
	GElf_Shdr header;
	GElf_Ehdr file;

	if (!gelf_getehdr(binary->elf, &file))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		const uint8_t *code = NULL;
		size_t size;

		if (binary_section(binary, sections[i], &header))
			code = binary_bytes(binary, header.sh_addr, header.sh_size);
		if (!code)
			continue;
		size = header.sh_entsize == 8 || header.sh_size % STUB_SIZE ? 8 : STUB_SIZE;
		for (size_t at = 0; at + size <= header.sh_size; at += size) {
			struct symbol stub = { .address = header.sh_addr + at,
					       .size = size,
					       .flags = SYMBOL_PLT };
			uint64_t slot = file.e_machine == EM_AARCH64
						? slot_aarch64(code + at, stub.address)
						: slot_x86_64(code + at, size, stub.address);
			const char *target = g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot));
			g_autofree char *name = g_strconcat(target ?: "", "@plt", NULL);

			stub.linkage =
				target ? g_string_chunk_insert(binary->strings, name) : "[plt]";
			g_array_append_val(symbols, stub);
		}
	}
}
