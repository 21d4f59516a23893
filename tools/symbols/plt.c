// SPDX-License-Identifier: MIT
/* Finds the stubs of procedure linkage tables, and names each after the function it leads to. */
#include "tools/symbols/plt.h"

#include "tools/symbols/binary.h"

/* Stubs are 8, 16, 24 or 32 bytes long, and section headers do not reliably say which. */
#define STUB_ALIGNMENT 8
#define STUB_PATTERN_MAX 24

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

/*
 * Most stubs are "jmp *slot(%rip)", perhaps after endbr64 or with a bnd prefix. Before the jump,
 * mold puts "mov $index, %r11d". With -z retpolineplt, lld has "mov slot(%rip), %r11" and then a
 * call of, or a jump to, code that goes there.
 */
static void match_x86_64(const uint8_t *code, struct plt_stub *stub)
{
	size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	int32_t distance;

	stub->only_jumps = code[at] != 0x41 && code[at] != 0x4c;
	at += memcmp(code + at, "\x41\xbb", 2) ? 0 : 6;
	at += code[at] == 0xf2;
	if (!memcmp(code + at, "\xff\x25", 2))
		at += 2;
	else if (!memcmp(code + at, "\x4c\x8b\x1d", 3) && (code[at + 7] & 0xfe) == 0xe8)
		at += 3;
	else
		return;
	memcpy(&distance, code + at, sizeof(distance));
	stub->slot = stub->address + at + sizeof(distance) + distance;
}

/* adrp x16, page; ldr x17, [x16, offset]; perhaps after bti c */
static void match_aarch64(const uint8_t *code, struct plt_stub *stub)
{
	size_t at = memcmp(code, "\x5f\x24\x03\xd5", 4) ? 0 : 4;
	uint32_t words[2];
	uint64_t pages;

	memcpy(words, code + at, sizeof(words));
	if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
		return;
	pages = (words[0] >> 3 & 0x1ffffc) | (words[0] >> 29 & 3);
	stub->slot = ((stub->address + at) & ~0xfffULL) + ((int64_t)(pages << 43) >> 31) +
		     (words[1] >> 10 & 0xfff) * 8;
}

/* A stub lasts until the next one starts. */
static void read_table(const uint8_t *bytes, const GElf_Shdr *header, bool is_aarch64,
		       GArray *stubs)
{
	for (size_t at = 0; at < header->sh_size; at += STUB_ALIGNMENT) {
		struct plt_stub stub = { .address = header->sh_addr + at,
					 .size = MIN(header->sh_size - at, STUB_ALIGNMENT) };
		uint8_t code[STUB_PATTERN_MAX] = {};

		memcpy(code, bytes + at, MIN(header->sh_size - at, sizeof(code)));
		if (is_aarch64)
			match_aarch64(code, &stub);
		else
			match_x86_64(code, &stub);
		if (stub.slot || !at)
			g_array_append_val(stubs, stub);
		else
			g_array_index(stubs, struct plt_stub, stubs->len - 1).size += stub.size;
	}
}

GArray *plt_stubs(const struct binary *binary)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.bnd", ".plt.got",
						".iplt" };
	GArray *stubs = g_array_new(false, false, sizeof(struct plt_stub));
	GElf_Shdr header;
	GElf_Ehdr file;

	if (!gelf_getehdr(binary->elf, &file))
		return stubs;
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		const uint8_t *bytes = NULL;

		if (binary_section(binary, sections[i], &header))
			bytes = binary_bytes(binary, header.sh_addr, header.sh_size);
		if (bytes)
			read_table(bytes, &header, file.e_machine == EM_AARCH64, stubs);
	}
	return stubs;
}

void plt_symbols(const struct binary *binary, GArray *symbols)
{
	g_autoptr(GHashTable) slots = names_by_slot(binary);
	g_autoptr(GArray) stubs = plt_stubs(binary);

	for (unsigned int i = 0; i < stubs->len; i++) {
		const struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);
		const char *target = g_hash_table_lookup(slots, GSIZE_TO_POINTER(stub->slot));
		g_autofree char *name = g_strconcat(target ?: "", "@plt", NULL);
		struct symbol symbol = { .address = stub->address,
					 .size = stub->size,
					 .linkage = "[plt]",
					 .flags = SYMBOL_PLT };

		if (target)
			symbol.linkage = g_string_chunk_insert(binary->strings, name);
		g_array_append_val(symbols, symbol);
	}
}
