// SPDX-License-Identifier: MIT
/* Cuts a binary's code into pieces and instructions, and keeps the little that matters of each. */
#include <sys/mman.h>

#include "tools/patch/code.h"
#include "tools/patch/shape.h"

#define INSNS_PER_BLOCK 32
#define MOVABS_BYTES 10
#define NEARBY_BYTES 256

struct decoder {
	struct code *code;
	GArray *pieces;
	struct piece piece;
	uint64_t got; /* the address of the global offset table, or 0 */
};

static void refer(struct decoder *decoder, uint64_t address, enum reference_kind kind)
{
	const struct plan *plan = decoder->code->plan;
	struct reference reference = { address, kind, decoder->code->nr_insns - 1 };

	if (kind == REFER_CONTENT ? address - plan->base < plan->size
				  : address >= plan->start && address < plan->end)
		g_array_append_val(decoder->code->references, reference);
}

/*
 * In the large code model, a function takes its own address only to add the distance to the global
 * offset table, which a movabs nearby holds.
 */
static bool finds_got(const struct decoder *decoder, const struct insn *lea)
{
	const struct code *code = decoder->code;
	uint64_t label = insn_target(code, lea), distance = decoder->got - label;
	uint32_t start = lea->at - MIN(lea->at, NEARBY_BYTES);

	return insn_address(code, lea) - label < NEARBY_BYTES &&
	       memmem(code->text + start, MIN(code->plan->size - start, 2 * NEARBY_BYTES),
		      &distance, sizeof(distance));
}

/* Every other address in such code is a distance from that table. */
static void note_movabs(struct decoder *decoder, const uint8_t *bytes)
{
	uint64_t distance;

	if (!decoder->got || (bytes[0] & 0xfe) != 0x48 || (bytes[1] & 0xf8) != 0xb8)
		return;
	memcpy(&distance, bytes + 2, sizeof(distance));
	refer(decoder, decoder->got + distance, REFER_NUMBER);
}

/* Addresses in code that cannot be moved fit in 31 bits. */
static void note_operands(struct decoder *decoder, const struct insn *insn, struct shape shape)
{
	const uint8_t *bytes = insn_bytes(decoder->code, insn);
	uint32_t number;

	decoder->piece.flags |= shape.flags;
	if (shape.stack_sign && bytes[shape.stack_sign] & 0x80)
		decoder->piece.flags |= PIECE_RED_ZONE;
	if (shape.field && !insn_is_branch(insn) && insn->kind != INSN_CALL &&
	    insn->kind != INSN_BAD && !(shape.is_lea && finds_got(decoder, insn)))
		refer(decoder, insn_target(decoder->code, insn),
		      shape.is_lea ? REFER_ADDRESS : REFER_CONTENT);
	if (insn->length == MOVABS_BYTES)
		note_movabs(decoder, bytes);
	for (int i = 0; decoder->code->fixed_address && i < 2; i++) {
		if (!shape.numbers[i])
			continue;
		memcpy(&number, bytes + shape.numbers[i], sizeof(number));
		refer(decoder, number, REFER_NUMBER);
	}
}

static struct insn *add_insn(struct code *code, uint32_t at, struct shape shape)
{
	code->insns[code->nr_insns] = (struct insn){ .at = at,
						     .branches = PLAN_NONE,
						     .next = PLAN_NONE,
						     .length = shape.length,
						     .field = shape.field,
						     .kind = shape.kind };
	return &code->insns[code->nr_insns++];
}

static void decode_range(struct decoder *decoder, uint32_t at, uint32_t end)
{
	const uint8_t *text = decoder->code->plan->text;
	while (at < end) {
		struct shape shape = shape_of(text + at, end - at);

		note_operands(decoder, add_insn(decoder->code, at, shape), shape);
		decoder->code->starts[at / 64] |= 1ULL << at % 64;
		at += shape.length;
	}
}

/* Where the padding at @at ends. Unknown code may start with no-ops, but not in mid-line. */
static uint32_t padding_end(const struct decoder *decoder, uint32_t at, uint32_t end)
{
	const uint8_t *text = decoder->code->plan->text;
	uint32_t sure = at;

	while (at < end) {
		struct shape shape = shape_of(text + at, end - at);

		if (shape.kind != INSN_NOP && text[at] != 0xcc)
			break;
		at += shape.length;
		if (at == end || at % 16 == 0)
			sure = at;
	}
	return sure;
}

/* Takes in the padding that follows, up to @limit, and returns where that ends. */
static uint32_t add_piece(struct decoder *decoder, const struct symbol *symbol, uint32_t at,
			  uint32_t end, uint32_t limit)
{
	struct code *code = decoder->code;
	struct piece *piece = &decoder->piece;

	*piece = (struct piece){ .symbol = symbol,
				 .first = code->nr_insns,
				 .references.first = code->references->len,
				 .owner = decoder->pieces->len,
				 .next = PLAN_NONE,
				 .function = PLAN_NONE,
				 .flags = symbol ? 0 : PIECE_UNSURE };
	decode_range(decoder, at, end);
	piece->padding = code->nr_insns;
	limit = padding_end(decoder, end, limit);
	decode_range(decoder, end, limit);
	piece->end = code->nr_insns;
	piece->references.count = code->references->len - piece->references.first;
	code->insns[piece->first].flags |= INSN_FIRST;
	g_array_append_vals(decoder->pieces, piece, 1);
	return limit;
}

static void decode_section(struct decoder *decoder, struct span section,
			   const struct symbol **symbol, const struct symbol *last)
{
	uint64_t base = decoder->code->plan->base, end = base + section.end;
	uint32_t at = section.start;

	for (; *symbol < last && (*symbol)->address < end; (*symbol)++) {
		const struct symbol *this = *symbol;
		uint64_t limit = this + 1 < last ? MIN(this[1].address, end) : end;

		if (this->address < base + at || !this->size || this->size > limit - this->address)
			continue;
		if (this->address > base + at)
			add_piece(decoder, NULL, at, this->address - base, this->address - base);
		at = add_piece(decoder, this, this->address - base,
			       this->address + this->size - base, limit - base);
	}
	if (at < section.end)
		add_piece(decoder, NULL, at, section.end, section.end);
}

static int by_start(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static GArray *code_sections(const struct code *code)
{
	GArray *sections = g_array_new(false, false, sizeof(struct span));
	const struct plan *plan = code->plan;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(code->binary), section));) {
		struct span span;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    header.sh_addr - plan->base >= plan->size ||
		    header.sh_size > plan->base + plan->size - header.sh_addr)
			continue;
		span.start = header.sh_addr - plan->base;
		span.end = span.start + header.sh_size;
		g_array_append_val(sections, span);
	}
	g_array_sort(sections, by_start);
	return sections;
}

static size_t insns_size(const struct plan *plan)
{
	return (plan->size + 1UL) * sizeof(struct insn);
}

/* Room for the worst case, of which about a quarter is touched. Page faults are its main cost. */
static struct insn *map_insns(const struct plan *plan)
{
	void *insns = mmap(NULL, insns_size(plan), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (insns == MAP_FAILED)
		g_error("out of memory");
	madvise(insns, insns_size(plan), MADV_HUGEPAGE);
	return insns;
}

static void index_pieces(struct code *code)
{
	code->block_pieces = g_new(uint32_t, code->nr_insns / INSNS_PER_BLOCK + 1);
	for (uint32_t piece = 0, insn = 0; insn < code->nr_insns; insn += INSNS_PER_BLOCK) {
		while (code->pieces[piece].end <= insn)
			piece++;
		code->block_pieces[insn / INSNS_PER_BLOCK] = piece;
	}
}

void code_decode(struct code *code)
{
	g_autoptr(GArray) sections = code_sections(code);
	size_t words = code->plan->size / 64 + 1, count;
	const struct symbol *symbol = binary_symbols(code->binary, &count);
	const struct symbol *last = count ? symbol + count : symbol;
	struct decoder decoder = { .code = code,
				   .pieces = g_array_sized_new(false, false, sizeof(struct piece),
							       count + 1) };
	uint32_t done = 0, rank = 0;
	GElf_Shdr got;

	if (binary_section(code->binary, ".got.plt", &got) ||
	    binary_section(code->binary, ".got", &got))
		decoder.got = got.sh_addr;
	code->text = code->plan->text;
	code->insns = map_insns(code->plan);
	code->starts = g_new0(uint64_t, words);
	for (unsigned int i = 0; i < sections->len; i++) {
		struct span section = g_array_index(sections, struct span, i);

		if (section.start < done)
			continue;
		decode_section(&decoder, section, &symbol, last);
		done = section.end;
	}
	add_insn(code, code->plan->size, (struct shape){ .length = 1, .kind = INSN_BAD })->flags =
		INSN_FIRST;
	code->nr_insns--;
	code->nr_pieces = decoder.pieces->len;
	code->pieces = (struct piece *)g_array_free(decoder.pieces, false);

	code->ranks = g_new(uint32_t, words);
	for (size_t i = 0; i < words; i++) {
		code->ranks[i] = rank;
		rank += __builtin_popcountll(code->starts[i]);
	}
	index_pieces(code);
}

void code_forget(struct code *code)
{
	munmap(code->insns, insns_size(code->plan));
	if (code->text != code->plan->text)
		g_free(code->text);
	g_free(code->pieces);
	g_free(code->starts);
	g_free(code->ranks);
	g_free(code->block_pieces);
}

/* How many instructions start at or before offset @at. */
static uint32_t rank_of(const struct code *code, uint32_t at)
{
	return code->ranks[at / 64] + __builtin_popcountll(code->starts[at / 64] << (63 - at % 64));
}

uint32_t code_find(const struct code *code, uint64_t address)
{
	uint64_t at = address - code->plan->base;

	if (at >= code->plan->size || !(code->starts[at / 64] >> at % 64 & 1))
		return PLAN_NONE;
	return rank_of(code, at) - 1;
}

struct piece *code_piece_of(const struct code *code, uint32_t insn)
{
	struct piece *piece = &code->pieces[code->block_pieces[insn / INSNS_PER_BLOCK]];

	while (piece->end <= insn)
		piece++;
	return piece;
}

struct piece *code_piece_at(const struct code *code, uint64_t address)
{
	uint64_t at = address - code->plan->base;
	uint32_t rank = at < code->plan->size ? rank_of(code, at) : 0;

	if (!rank || at - code->insns[rank - 1].at >= code->insns[rank - 1].length)
		return NULL;
	return code_piece_of(code, rank - 1);
}

void piece_refuse(struct piece *piece, const char *reason)
{
	if (!piece->refusal)
		piece->refusal = reason;
}
