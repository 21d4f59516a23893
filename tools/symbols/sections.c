// SPDX-License-Identifier: MIT
/*
 * Gives sections to an image that has no section headers, because they were stripped or because
 * it was read from a process. They are made up from what the loader and the unwinder go by, so the
 * rest of the tool need not know the difference.
 */
#include <dwarf.h>

#include "tools/symbols/binary.h"
#include "tools/symbols/ehframe.h"
#include "tools/symbols/plt.h"

#define STUB_SIZE 16
#define SEGMENTS_MAX 64 /* more than any linker makes */
#define GO_NOTE "Go\0"

/* These have fixed places in the table, so that others can link to them. */
enum {
	NAMES = 1,
	STRINGS,
	SYMBOLS,
	FIXED_SECTIONS
};

struct builder {
	struct binary *binary;
	GArray *sections; /* of Elf64_Shdr */
	GString *names;
	uint64_t tags[DT_NUM];
	uint64_t gnu_hash, versions;
	uint64_t plt_start, plt_end;
};

static Elf64_Shdr *section_at(const struct builder *builder, size_t index)
{
	return &g_array_index(builder->sections, Elf64_Shdr, index);
}

static const GElf_Phdr *load_of(const struct binary *binary, uint64_t address)
{
	for (size_t i = 0; i < binary->load_count; i++) {
		if (address - binary->loads[i].p_vaddr < binary->loads[i].p_filesz)
			return &binary->loads[i];
	}
	return NULL;
}

/* 0 outside the image. */
static uint32_t word_at(const struct builder *builder, uint64_t address)
{
	const uint8_t *bytes = binary_bytes(builder->binary, address, sizeof(uint32_t));
	uint32_t word = 0;

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

/* What the image does not hold in full becomes a null section. */
static Elf64_Shdr describe(struct builder *builder, const char *name, Elf64_Shdr section)
{
	const GElf_Phdr *load = load_of(builder->binary, section.sh_addr);

	if (!load || !section.sh_addr || !section.sh_size ||
	    !binary_bytes(builder->binary, section.sh_addr, section.sh_size))
		return (Elf64_Shdr){};
	section.sh_name = builder->names->len;
	section.sh_offset = load->p_offset + (section.sh_addr - load->p_vaddr);
	section.sh_flags |= SHF_ALLOC | (load->p_flags & PF_W ? SHF_WRITE : 0);
	g_string_append_len(builder->names, name, strlen(name) + 1);
	return section;
}

static void add(struct builder *builder, const char *name, Elf64_Shdr section)
{
	section = describe(builder, name, section);
	if (section.sh_type)
		g_array_append_val(builder->sections, section);
}

static Elf64_Shdr range(uint32_t type, uint64_t address, uint64_t size, uint32_t link)
{
	return (Elf64_Shdr){
		.sh_type = type, .sh_addr = address, .sh_size = size, .sh_link = link
	};
}

/* The last chain of the GNU hash table ends at the last symbol. */
static uint64_t hashed_symbols(const struct builder *builder)
{
	uint64_t table = builder->gnu_hash, count = word_at(builder, table), last = 0;
	uint64_t first = word_at(builder, table + 4);
	uint64_t buckets = table + 16 + 8ULL * word_at(builder, table + 8);
	uint64_t chains = buckets + 4 * count - 4 * first;

	if (builder->tags[DT_HASH])
		return word_at(builder, builder->tags[DT_HASH] + 4);
	if (!table || !binary_bytes(builder->binary, buckets, 4 * count))
		return 0;
	for (uint64_t i = 0; i < count; i++)
		last = MAX(last, word_at(builder, buckets + 4 * i));
	if (last < first)
		return first;
	while (binary_bytes(builder->binary, chains + 4 * last, 4) &&
	       !(word_at(builder, chains + 4 * last) & 1))
		last++;
	return last + 1;
}

/* Returns how many symbols they need, which may be more than are hashed. */
static uint64_t add_relocations(struct builder *builder, const char *name, uint64_t address,
				uint64_t size)
{
	uint64_t count = 0;

	if (!binary_bytes(builder->binary, address, size))
		return 0;
	add(builder, name, range(SHT_RELA, address, size, SYMBOLS));
	for (uint64_t at = 0; at < size; at += sizeof(Elf64_Rela)) {
		uint64_t info = address + at + offsetof(Elf64_Rela, r_info);

		count = MAX(count, word_at(builder, info + 4) + 1ULL);
	}
	return count;
}

static void add_dynamic(struct builder *builder, const GElf_Phdr *segment)
{
	const uint8_t *bytes = binary_bytes(builder->binary, segment->p_vaddr, segment->p_filesz);
	const uint64_t *tags = builder->tags;
	uint64_t count, more;
	Elf64_Dyn entry;

	for (size_t at = 0; bytes && at + sizeof(entry) <= segment->p_filesz; at += sizeof(entry)) {
		memcpy(&entry, bytes + at, sizeof(entry));
		if (entry.d_tag == DT_NULL)
			break;
		if ((uint64_t)entry.d_tag < DT_NUM)
			builder->tags[entry.d_tag] = entry.d_un.d_val;
		else if (entry.d_tag == DT_GNU_HASH)
			builder->gnu_hash = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_VERSYM)
			builder->versions = entry.d_un.d_ptr;
	}
	add(builder, ".dynamic", range(SHT_DYNAMIC, segment->p_vaddr, segment->p_filesz, STRINGS));
	add(builder, ".relr.dyn", range(SHT_RELR, tags[DT_RELR], tags[DT_RELRSZ], 0));
	count = add_relocations(builder, ".rela.dyn", tags[DT_RELA], tags[DT_RELASZ]);
	more = add_relocations(builder, ".rela.plt", tags[DT_JMPREL], tags[DT_PLTRELSZ]);
	count = MAX(count, more);
	more = hashed_symbols(builder);
	count = MAX(count, more);
	add(builder, ".gnu.version", range(SHT_GNU_versym, builder->versions, 2 * count, SYMBOLS));
	*section_at(builder, STRINGS) =
		describe(builder, ".dynstr", range(SHT_STRTAB, tags[DT_STRTAB], tags[DT_STRSZ], 0));
	*section_at(builder, SYMBOLS) =
		describe(builder, ".dynsym",
			 range(SHT_DYNSYM, tags[DT_SYMTAB], count * sizeof(Elf64_Sym), STRINGS));
}

/* The header says where .eh_frame starts, and its index tells which entry is the last. */
static void add_unwind_tables(struct builder *builder, const GElf_Phdr *segment)
{
	const uint8_t *bytes = binary_bytes(builder->binary, segment->p_vaddr, segment->p_filesz);
	struct eh_cursor cursor;
	const GElf_Phdr *load;
	uint64_t start, end = 0;

	if (!bytes || segment->p_filesz < 4 || bytes[0] != 1)
		return;
	cursor = (struct eh_cursor){ .at = bytes + 4,
				     .end = bytes + segment->p_filesz,
				     .address = segment->p_vaddr + 4 };
	start = eh_read_pointer(&cursor, bytes[1]);
	load = load_of(builder->binary, start);
	if (!load)
		return;
	for (uint64_t count = eh_read_number(&cursor, bytes[2]);
	     count-- && !cursor.failed && bytes[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4);) {
		uint64_t entry;

		eh_read_number(&cursor, bytes[3]);
		entry = segment->p_vaddr + eh_read_number(&cursor, bytes[3]);
		end = MAX(end, entry + 4 + word_at(builder, entry));
	}
	if (!end)
		end = load->p_vaddr + load->p_filesz;
	add(builder, ".eh_frame_hdr", range(SHT_PROGBITS, segment->p_vaddr, segment->p_filesz, 0));
	add(builder, ".eh_frame", range(SHT_PROGBITS, start, end - start, 0));
}

static void add_notes(struct builder *builder, const GElf_Phdr *segment)
{
	const uint8_t *bytes = binary_bytes(builder->binary, segment->p_vaddr, segment->p_filesz);
	Elf64_Shdr section = range(SHT_NOTE, segment->p_vaddr, segment->p_filesz, 0);
	bool is_go = bytes && memmem(bytes, segment->p_filesz, GO_NOTE, sizeof(GO_NOTE));

	section.sh_addralign = segment->p_align;
	add(builder, is_go ? ".note.go.buildid" : ".note", section);
}

static void add_tables(struct builder *builder)
{
	GElf_Phdr segment;

	for (int i = 0; i < SEGMENTS_MAX && gelf_getphdr(builder->binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_DYNAMIC)
			add_dynamic(builder, &segment);
		else if (segment.p_type == PT_GNU_EH_FRAME)
			add_unwind_tables(builder, &segment);
		else if (segment.p_type == PT_NOTE)
			add_notes(builder, &segment);
	}
}

static void add_code(struct builder *builder, const char *name, uint64_t start, uint64_t end)
{
	Elf64_Shdr section = range(SHT_PROGBITS, start, end - start, 0);

	section.sh_flags = SHF_EXECINSTR;
	add(builder, name, section);
}

static uint64_t past_header(const GElf_Phdr *load)
{
	return load->p_vaddr + (load->p_offset ? 0 : sizeof(Elf64_Ehdr));
}

/*
 * Covers what is left of @load. Where tables share a segment with code, so do constants, and there
 * is no telling which is which. Such a stretch is described as both.
 */
static void add_rest(struct builder *builder, const GElf_Phdr *load, size_t known)
{
	uint64_t at = past_header(load), end = load->p_vaddr + load->p_filesz;
	bool has_data = !(load->p_flags & PF_X) || !load->p_offset;

	for (size_t i = STRINGS; i < known; i++) {
		const Elf64_Shdr *section = section_at(builder, i);

		has_data |= section->sh_addr - load->p_vaddr < load->p_filesz && section->sh_type &&
			    !(section->sh_flags & SHF_EXECINSTR);
	}
	while (at < end) {
		uint64_t stop = end, next = end;

		for (size_t i = STRINGS; i < known; i++) {
			const Elf64_Shdr *section = section_at(builder, i);

			if (section->sh_addr + section->sh_size > at && section->sh_addr < stop) {
				stop = section->sh_addr;
				next = stop + section->sh_size;
			}
		}
		if (stop > at && load->p_flags & PF_X)
			add_code(builder, ".text", at, stop);
		if (stop > at && has_data)
			add(builder, ".data", range(SHT_PROGBITS, at, stop - at, 0));
		at = next;
	}
}

/* Each symbol names its section by number, and those of the file are gone. */
static void renumber_symbols(const struct builder *builder, char *image)
{
	const Elf64_Shdr *table = section_at(builder, SYMBOLS);
	Elf64_Sym symbol;

	for (uint64_t at = 0; at < table->sh_size; at += sizeof(symbol)) {
		memcpy(&symbol, image + table->sh_offset + at, sizeof(symbol));
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE)
			continue;
		symbol.st_shndx = SYMBOLS;
		for (size_t i = builder->sections->len; i-- > FIXED_SECTIONS;) {
			if (symbol.st_value - section_at(builder, i)->sh_addr <
			    section_at(builder, i)->sh_size)
				symbol.st_shndx = i;
		}
		memcpy(image + table->sh_offset + at, &symbol, sizeof(symbol));
	}
}

/* Puts a copy of the first @size bytes, with the sections after them, in the image's place. */
static void install(struct builder *builder, size_t size)
{
	struct binary *binary = builder->binary;
	size_t table_at = (size + builder->names->len + 7) & ~7UL;
	size_t table_size = builder->sections->len * sizeof(Elf64_Shdr);
	char *image = g_malloc0(table_at + table_size);
	Elf64_Ehdr *header = (Elf64_Ehdr *)image;

	*section_at(builder, NAMES) = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
						    .sh_offset = size,
						    .sh_size = builder->names->len };
	memcpy(image, elf_rawfile(binary->elf, NULL), size);
	memcpy(image + size, builder->names->str, builder->names->len);
	memcpy(image + table_at, builder->sections->data, table_size);
	renumber_symbols(builder, image);
	header->e_shoff = table_at;
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shnum = builder->sections->len;
	header->e_shstrndx = NAMES;
	elf_end(binary->elf);
	g_free(binary->copy);
	binary->copy = image;
	binary->elf = elf_memory(image, table_at + table_size);
}

/* The stubs share code that pushes the second word of the global offset table: "push slot(%rip)".
 */
static bool starts_table(const struct builder *builder, uint64_t address)
{
	for (uint64_t at = address; at < address + 8; at += 2) {
		if ((word_at(builder, at) & 0xffff) == 0x35ff &&
		    at + 6 + (int32_t)word_at(builder, at + 2) == builder->tags[DT_PLTGOT] + 8)
			return true;
	}
	return false;
}

/* The slots that the loader may bind lazily, as a set. */
static GHashTable *lazy_slots(const struct binary *binary)
{
	g_autoptr(GArray) slots = binary_import_slots(binary);
	GHashTable *lazy = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < slots->len; i++) {
		const struct import_slot *slot = &g_array_index(slots, struct import_slot, i);

		if (slot->type == R_X86_64_JUMP_SLOT || slot->type == R_AARCH64_JUMP_SLOT)
			g_hash_table_add(lazy, GSIZE_TO_POINTER(slot->address));
	}
	return lazy;
}

/*
 * Linkers put all their stubs side by side. Only stubs use the slots that can be bound lazily;
 * those for other slots are known by their place among or just after them. For this search, all of
 * @load passes for such a table.
 */
static void find_stubs(struct builder *builder, const GElf_Phdr *load, size_t size)
{
	uint64_t first = (past_header(load) + STUB_SIZE - 1) & -STUB_SIZE, start = 0, end = 0;
	uint64_t limit = load->p_vaddr + load->p_filesz;
	g_autoptr(GHashTable) lazy = NULL;
	g_autoptr(GArray) stubs = NULL;
	size_t known = builder->sections->len;

	if (!binary_bytes(builder->binary, load->p_vaddr, load->p_filesz))
		return;
	add_code(builder, ".plt", first, limit);
	install(builder, size);
	stubs = plt_stubs(builder->binary);
	lazy = lazy_slots(builder->binary);
	g_array_set_size(builder->sections, known);

	for (uint64_t at = first; at < limit && !start; at += STUB_SIZE)
		start = starts_table(builder, at) ? at : 0;
	end = start ? start + STUB_SIZE : 0;
	for (size_t i = 0; i < stubs->len; i++) {
		const struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);

		if (g_hash_table_contains(lazy, GSIZE_TO_POINTER(stub->slot)) ||
		    (stub->slot && stub->address >= start && stub->address <= end)) {
			start = start ? MIN(start, stub->address) : stub->address;
			end = (stub->address + STUB_SIZE) & -STUB_SIZE;
		}
	}
	builder->plt_start = start;
	builder->plt_end = MIN(end, limit);
}

void sections_make_up(struct binary *binary)
{
	g_autoptr(GArray) sections = g_array_new(false, true, sizeof(Elf64_Shdr));
	g_autoptr(GString) names = g_string_new_len("", 1);
	struct builder builder = { .binary = binary, .sections = sections, .names = names };
	const char *ident = elf_getident(binary->elf, NULL);
	size_t size = 0, known;

	if (elf_nextscn(binary->elf, NULL) || !elf_rawfile(binary->elf, &size) ||
	    size < sizeof(Elf64_Ehdr) || ident[EI_CLASS] != ELFCLASS64 ||
	    ident[EI_DATA] != ELFDATA2LSB || binary->load_count > SEGMENTS_MAX)
		return;
	g_array_set_size(sections, FIXED_SECTIONS);
	add_tables(&builder);
	for (size_t i = 0; i < binary->load_count && !builder.plt_start; i++) {
		if (binary->loads[i].p_flags & PF_X)
			find_stubs(&builder, &binary->loads[i], size);
	}
	add_code(&builder, ".plt", builder.plt_start, builder.plt_end);
	known = sections->len;
	for (size_t i = 0; i < binary->load_count; i++)
		add_rest(&builder, &binary->loads[i], known);
	install(&builder, size);
}
