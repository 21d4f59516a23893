// SPDX-License-Identifier: MIT
/*
 * Finds where indirect jumps may lead, by pinning every instruction that a pointer or a jump table
 * could name. Too many pins cost a little room to patch in; too few would be a crash.
 */
#include "tools/patch/registers.h"

#define HOLDS_DATA "it holds data among its instructions"

/* What the entries of a jump table are. */
enum entry_form {
	ENTRY_DISTANCE,	    /* 32 bits, from the table */
	ENTRY_FAR_DISTANCE, /* the same in 64 bits, as the large code model has it */
	ENTRY_ADDRESS,
};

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

/* A relocation, unlike a word that looks like one, is sure to be a pointer. */
static void take_relocated(struct pointer_scan *scan, uint64_t place, uint64_t value)
{
	take_pointer(scan, place, value);
	if (code_find(scan->code, value) == PLAN_NONE)
		refuse_at(scan->code, value, POINTED_INTO);
}

/*
 * A program's own sections often list places in its code, such as where to go on after a fault. To
 * need no relocations, each entry is the distance from itself.
 */
static void scan_distances(struct code *code, const GElf_Shdr *header)
{
	const uint8_t *bytes = binary_bytes(code->binary, header->sh_addr, header->sh_size);
	int32_t distance;

	for (uint64_t at = 0; bytes && at + sizeof(distance) <= header->sh_size;
	     at += sizeof(distance)) {
		memcpy(&distance, bytes + at, sizeof(distance));
		take(code, header->sh_addr + at + distance, INSN_PINNED);
	}
}

/* Only the names of the toolchain's sections start with a dot. */
static bool is_own_section(const struct code *code, const GElf_Shdr *header)
{
	Elf *elf = binary_elf(code->binary);
	const char *name = NULL;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header->sh_name);
	return name && *name != '.';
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
		if (GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE)
			take_relocated(scan, entry.r_offset, entry.r_addend);
		else if (!GELF_R_SYM(entry.r_info) && GELF_R_TYPE(entry.r_info) != R_X86_64_TPOFF64)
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
		if (header.sh_type != SHT_PROGBITS || header.sh_flags & SHF_EXECINSTR)
			continue;
		if (code->fixed_address || (packed && header.sh_flags & SHF_WRITE))
			scan_words(&scan, &header);
		if (is_own_section(code, &header))
			scan_distances(code, &header);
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

/* Whether the address that @reference takes is used to read there, or to get at another. */
static bool is_worked_with(const struct code *code, const struct reference *reference)
{
	const struct insn *insn = &code->insns[reference->insn];
	struct x86_instruction found;

	if (reference->kind == REFER_NUMBER && insn_decode(code, insn, &found)) {
		if (found.is.mnemonic == ZYDIS_MNEMONIC_ADD)
			return true;
		for (unsigned int i = 0; i < found.is.operand_count_visible; i++) {
			if (found.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
			    (uint64_t)found.operands[i].mem.disp.value == reference->address)
				return true;
		}
		/* A distance from the global offset table has yet to be added to that. */
		if (!code->fixed_address)
			return false;
	}
	return register_uses(code, insn);
}

/*
 * Compilers take the address of a label only to jump there. Anything else that points into the
 * middle of a function is hand-written, and may well point at data, or at the first of many places
 * that a jump may lead to.
 */
static void judge_reference(struct code *code, struct piece *head, bool jumps,
			    const struct reference *reference)
{
	struct piece *piece = code_piece_at(code, reference->address);
	bool own = piece && code_owner(code, piece) == head;

	if (!piece || (!piece->symbol && reference->kind != REFER_CONTENT))
		return;
	if (reference->kind == REFER_CONTENT)
		piece_refuse(piece, HOLDS_DATA);
	else if (reference->kind == REFER_ADDRESS && reference->address != piece->symbol->address &&
		 (!own || !jumps || code_find(code, reference->address) == PLAN_NONE))
		piece_refuse(piece, POINTED_INTO);
	else if (own && is_worked_with(code, reference))
		piece_refuse(piece, jumps ? "it jumps to a computed address" : HOLDS_DATA);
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

static size_t width_of(enum entry_form form)
{
	return form == ENTRY_DISTANCE ? sizeof(int32_t) : sizeof(uint64_t);
}

static bool read_entry(const struct code *code, uint64_t table, uint64_t place,
		       enum entry_form form, uint64_t *target)
{
	const uint8_t *bytes = binary_bytes(code->binary, place, width_of(form));
	int32_t distance;

	if (!bytes)
		return false;
	if (form == ENTRY_DISTANCE) {
		memcpy(&distance, bytes, sizeof(distance));
		*target = distance;
	} else {
		memcpy(target, bytes, sizeof(*target));
	}
	*target += form == ENTRY_ADDRESS ? 0 : table;
	return *target != table;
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

/* Without symbols, the cold cases of a switch look like a function, except to the table. */
static bool holds_cases(const struct code *code, const struct piece *head,
			const struct piece *piece, uint32_t insn)
{
	return head->flags & PIECE_HAS_TABLE && head->symbol && piece->symbol &&
	       piece->symbol->flags & SYMBOL_UNNAMED && piece->next == PLAN_NONE &&
	       !(piece->flags & (PIECE_CALLED | PIECE_STUB)) && insn > piece->first &&
	       insn < piece->padding && code->insns[insn].kind != INSN_NOP &&
	       !insn_goes_on(&code->insns[insn - 1]) && code_frame_state(code, insn) == FRAME_EMPTY;
}

/*
 * Reads what may be a table for as long as it leads to instructions. Past @limit, where something
 * else is known to start, only those of the function itself count.
 */
static void read_table(struct code *code, struct piece *head, uint64_t table, enum entry_form form,
		       uint64_t limit)
{
	uint64_t target;

	for (uint64_t at = table; read_entry(code, table, at, form, &target);
	     at += width_of(form)) {
		uint32_t insn = code_find(code, target);
		struct piece *piece = insn == PLAN_NONE ? NULL : code_piece_of(code, insn);

		if (is_end_of(code, head, target) && (!piece || code_owner(code, piece) != head))
			continue;
		if (!piece || (code_owner(code, piece) != head && at >= limit))
			return;
		if (code_owner(code, piece) == piece && piece != head &&
		    (piece->flags & PIECE_FRAGMENT || holds_cases(code, head, piece, insn))) {
			piece->flags |= PIECE_FRAGMENT;
			piece->owner = head->owner;
			piece->next = head->next;
			head->next = piece - code->pieces;
		}
		if (code_owner(code, piece) != head) {
			if (form != ENTRY_ADDRESS)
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

			judge_reference(code, head, jumps, reference);
			if (!jumps)
				continue;
			limit = next_above(addresses, reference->address);
			if (may_hold_distances(code, reference)) {
				read_table(code, head, reference->address, ENTRY_DISTANCE, limit);
				read_table(code, head, reference->address, ENTRY_FAR_DISTANCE,
					   limit);
			}
			if (code->fixed_address)
				read_table(code, head, reference->address, ENTRY_ADDRESS, limit);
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

/* In a function with no indirect jump, what looks like a pointer to its middle is a mere number. */
bool code_is_entered(const struct code *code, const struct insn *insn)
{
	const struct piece *piece = code_piece_of(code, insn - code->insns);

	if (!(insn->flags & INSN_TAKEN) || insn->flags & INSN_ENTRY)
		return insn->flags & INSN_PINNED;
	return (piece->flags | code_owner(code, piece)->flags) & PIECE_INDIRECT;
}
