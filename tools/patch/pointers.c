// SPDX-License-Identifier: MIT
/*
 * Finds where indirect jumps may lead, by pinning every instruction that a pointer or a jump table
 * could name. Too many pins cost a little room to patch in; too few would be a crash.
 */
#include "tools/patch/code.h"

#define HOLDS_DATA "it holds data among its instructions"

static void take(struct code *code, uint64_t address, unsigned int flags)
{
	uint32_t insn = code_find(code, address);

	if (insn != PLAN_NONE)
		code->insns[insn].flags |= flags;
}

static void refuse_at(struct code *code, uint64_t address, const char *reason)
{
	struct piece *piece = code_piece_at(code, address);

	if (piece)
		piece_refuse(piece, reason);
}

static bool section_holds(const GElf_Shdr *header, uint64_t address)
{
	return address - header->sh_addr < header->sh_size;
}

struct pointer_scan {
	struct code *code;
	GElf_Shdr sequences; /* restartable sequences, which must stay in one place */
	GElf_Shdr entries;   /* -fpatchable-function-entry's list, which nothing jumps through */
};

static void take_pointer(struct pointer_scan *scan, uint64_t place, uint64_t value)
{
	if (section_holds(&scan->sequences, place))
		refuse_at(scan->code, value, "it holds a restartable sequence");
	else if (!section_holds(&scan->entries, place))
		take(scan->code, value, INSN_PINNED | INSN_TAKEN);
}

static void scan_words(struct pointer_scan *scan, const GElf_Shdr *header)
{
	const uint8_t *bytes = binary_bytes(scan->code->binary, header->sh_addr, header->sh_size);
	uint64_t value;

	for (uint64_t at = -header->sh_addr % 8; bytes && at + 8 <= header->sh_size; at += 8) {
		memcpy(&value, bytes + at, sizeof(value));
		take_pointer(scan, header->sh_addr + at, value);
	}
}

static void scan_relocations(struct pointer_scan *scan, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *symbols =
		elf_getdata(elf_getscn(binary_elf(scan->code->binary), header->sh_link), NULL);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		if (!GELF_R_SYM(entry.r_info) && GELF_R_TYPE(entry.r_info) != R_X86_64_TPOFF64)
			take_pointer(scan, entry.r_offset, entry.r_addend);
		else if (gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol) && symbol.st_shndx)
			take_pointer(scan, entry.r_offset, symbol.st_value + entry.r_addend);
	}
}

static void scan_exports(struct code *code, Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		if (symbol.st_shndx && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
			take(code, symbol.st_value, INSN_PINNED | INSN_TAKEN);
	}
}

static void scan_sections(struct code *code)
{
	bool packed = binary_section(code->binary, ".relr.dyn", NULL);
	Elf_Scn *frames = binary_section(code->binary, ".eh_frame", NULL);
	Elf_Scn *index = binary_section(code->binary, ".eh_frame_hdr", NULL);
	struct pointer_scan scan = { .code = code };
	GElf_Shdr header;

	if (binary_section(code->binary, "__rseq_cs", &header))
		scan.sequences = header;
	if (binary_section(code->binary, "__patchable_function_entries", &header))
		scan.entries = header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(code->binary), section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    section == frames || section == index)
			continue;
		if (header.sh_type == SHT_RELA)
			scan_relocations(&scan, section, &header);
		else if (header.sh_type == SHT_DYNSYM)
			scan_exports(code, section);
		else if (header.sh_type == SHT_PROGBITS && !(header.sh_flags & SHF_EXECINSTR) &&
			 (code->fixed_address || (packed && header.sh_flags & SHF_WRITE)))
			scan_words(&scan, &header);
	}
}

static const struct reference *reference_of(const struct code *code, const struct piece *piece,
					    uint32_t index)
{
	return &g_array_index(code->references, struct reference, piece->references.first + index);
}

void code_pin_pointers(struct code *code)
{
	scan_sections(code);
	for (const struct piece *piece = code->pieces; piece < code->pieces + code->nr_pieces;
	     piece++) {
		for (uint32_t i = 0; i < piece->references.count; i++) {
			const struct reference *reference = reference_of(code, piece, i);

			take(code, reference->address, INSN_PINNED | INSN_TAKEN);
		}
	}
}

/*
 * Compilers take the address of a label only to jump there. Anything else that points into the
 * middle of a function is hand-written, and may well point at data.
 */
static void judge_reference(struct code *code, struct piece *head, bool jumps,
			    const struct reference *reference)
{
	struct piece *piece =
		reference->kind == REFER_NUMBER ? NULL : code_piece_at(code, reference->address);

	if (!piece || !piece->symbol)
		return;
	if (reference->kind == REFER_CONTENT)
		piece_refuse(piece, HOLDS_DATA);
	else if (reference->address == piece->symbol->address)
		return;
	else if (code_owner(code, piece) != head || !jumps ||
		 code_find(code, reference->address) == PLAN_NONE)
		piece_refuse(piece, "a pointer leads into its middle");
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

/* The first of the sorted @addresses above @address. */
static uint64_t next_above(const GArray *addresses, uint64_t address)
{
	const uint64_t *all = (const uint64_t *)addresses->data;
	size_t low = 0, high = addresses->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < addresses->len ? all[low] : UINT64_MAX;
}

static bool read_entry(const struct code *code, uint64_t table, uint64_t place, size_t width,
		       uint64_t *target)
{
	const uint8_t *bytes = binary_bytes(code->binary, place, width);
	int32_t distance;

	if (!bytes)
		return false;
	if (width == sizeof(*target)) {
		memcpy(target, bytes, width);
		return true;
	}
	memcpy(&distance, bytes, sizeof(distance));
	*target = table + distance;
	return distance;
}

/* Cases that cannot happen lead just past the end of the function. */
static bool is_end_of(const struct code *code, struct piece *head, uint64_t address)
{
	for_each_piece(piece, code, head) {
		if (piece->symbol && address == piece->symbol->address + piece->symbol->size)
			return true;
	}
	return false;
}

/*
 * Reads what may be a table for as long as it leads to instructions. Past @limit, where something
 * else is known to start, only those of the function itself count.
 */
static void read_table(struct code *code, struct piece *head, uint64_t table, size_t width,
		       uint64_t limit)
{
	uint64_t target;

	for (uint64_t at = table; read_entry(code, table, at, width, &target); at += width) {
		uint32_t insn = code_find(code, target);
		struct piece *piece = insn == PLAN_NONE ? NULL : code_piece_of(code, insn);

		if (is_end_of(code, head, target) && (!piece || code_owner(code, piece) != head))
			continue;
		if (!piece || (code_owner(code, piece) != head && at >= limit))
			return;
		if (piece->flags & PIECE_FRAGMENT && code_owner(code, piece) == piece &&
		    piece != head) {
			piece->owner = head->owner;
			piece->next = head->next;
			head->next = piece - code->pieces;
		}
		if (code_owner(code, piece) != head) {
			if (width == sizeof(int32_t))
				head->flags |= PIECE_OPEN_TABLE;
		} else if (insn < piece->padding) {
			head->flags |= PIECE_HAS_TABLE;
		} else {
			continue;
		}
		code->insns[insn].flags |= INSN_PINNED | INSN_TAKEN;
		refuse_at(code, at, HOLDS_DATA);
	}
}

/* Any code would pass for a table of distances now and then. */
static bool may_hold_distances(const struct code *code, const struct reference *reference)
{
	const struct piece *piece = code_piece_at(code, reference->address);

	return !piece || !piece->symbol || piece->flags & PIECE_UNSURE ||
	       (reference->kind == REFER_ADDRESS && reference->address != piece->symbol->address);
}

static void follow_references(struct code *code, struct piece *head, const GArray *addresses)
{
	bool jumps = false;

	for_each_piece(piece, code, head)
		jumps |= !!(piece->flags & PIECE_INDIRECT);
	for_each_piece(piece, code, head) {
		for (uint32_t i = 0; i < piece->references.count; i++) {
			const struct reference *reference = reference_of(code, piece, i);
			uint64_t limit;

			if (!(piece->flags & PIECE_UNSURE))
				judge_reference(code, head, jumps, reference);
			if (!jumps)
				continue;
			limit = next_above(addresses, reference->address);
			if (may_hold_distances(code, reference))
				read_table(code, head, reference->address, sizeof(int32_t), limit);
			if (code->fixed_address)
				read_table(code, head, reference->address, sizeof(uint64_t), limit);
		}
	}
}

void code_pin_tables(struct code *code)
{
	g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));

	for (unsigned int i = 0; i < code->references->len; i++) {
		const struct reference *reference =
			&g_array_index(code->references, struct reference, i);

		g_array_append_val(addresses, reference->address);
	}
	g_array_sort(addresses, by_value);
	for (uint32_t i = 0; i < code->nr_pieces; i++) {
		if (code->pieces[i].owner == i)
			follow_references(code, &code->pieces[i], addresses);
	}
}
