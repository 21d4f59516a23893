// SPDX-License-Identifier: MIT
/* Cuts a binary's code into pieces and instructions, and keeps the little that matters of each. */
#include <Zydis/Zydis.h>

#include "tools/patch/code.h"

#define RSP 4
#define RBP 5

struct decoder {
	struct code *code;
	ZydisDecoder zydis;
	size_t room;
	GArray *pieces;
	struct piece piece;
};

static bool has_relative_operand(const ZydisDecodedInstruction *found)
{
	return found->raw.imm[0].is_relative;
}

static enum insn_kind kind_of_opcode(const ZydisDecodedInstruction *found)
{
	unsigned int row = found->opcode >> 4;

	if (has_relative_operand(found))
		return row == 7 || row == 8 ? INSN_BRANCH : INSN_ODD_BRANCH;
	/* cmovcc and setcc */
	if (found->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	    found->opcode_map == ZYDIS_OPCODE_MAP_0F && (row == 4 || row == 9))
		return INSN_FLAG_USER;
	return INSN_PLAIN;
}

static enum insn_kind kind_of(const ZydisDecodedInstruction *found)
{
	bool far = found->opcode == 0xff && found->raw.modrm.reg & 1;

	switch (found->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		return INSN_MOVE;
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_ADCX:
	case ZYDIS_MNEMONIC_ADOX:
	case ZYDIS_MNEMONIC_RCL:
	case ZYDIS_MNEMONIC_RCR:
	case ZYDIS_MNEMONIC_LAHF:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return INSN_FLAG_USER;
	case ZYDIS_MNEMONIC_NOP:
		/* The others of this name are hints that some processor may act on. */
		return found->opcode == 0x90 || found->opcode == 0x1f ? INSN_NOP : INSN_PLAIN;
	case ZYDIS_MNEMONIC_JMP:
		return far			     ? INSN_BAD
		       : has_relative_operand(found) ? INSN_JUMP
						     : INSN_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
		return far			     ? INSN_BAD
		       : has_relative_operand(found) ? INSN_CALL
						     : INSN_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return found->opcode == 0xc3 ? INSN_RETURN : INSN_BAD;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return INSN_BAD;
	case ZYDIS_MNEMONIC_ENDBR64:
		return INSN_ENDBR;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return INSN_SYSCALL;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSN_TRAP;
	default:
		return kind_of_opcode(found);
	}
}

static void refer(struct decoder *decoder, uint64_t address, enum reference_kind kind)
{
	const struct plan *plan = decoder->code->plan;
	struct reference reference = { address, kind };

	if (kind == REFER_CONTENT ? address - plan->base < plan->size
				  : address >= plan->start && address < plan->end)
		g_array_append_val(decoder->code->references, reference);
}

static unsigned int stack_use(const ZydisDecodedInstruction *found)
{
	bool is_register = found->raw.modrm.mod == 3;
	unsigned int reg = found->raw.modrm.reg | found->raw.rex.R << 3;
	unsigned int rm = found->raw.modrm.rm | found->raw.rex.B << 3;

	if (!is_register && rm == RSP && found->raw.sib.base == RSP && found->raw.disp.value < 0 &&
	    found->mnemonic != ZYDIS_MNEMONIC_LEA)
		return PIECE_RED_ZONE;
	if (found->mnemonic != ZYDIS_MNEMONIC_MOV)
		return 0;
	if ((found->opcode == 0x8b && reg == RSP) ||
	    (found->opcode == 0x89 && is_register && rm == RSP))
		return PIECE_SETS_STACK;
	return found->opcode == 0x89 && is_register && reg == RSP && rm == RBP ? PIECE_HAS_FRAME
									       : 0;
}

static void note_operands(struct decoder *decoder, struct insn *insn,
			  const ZydisDecodedInstruction *found)
{
	bool has_modrm = found->attributes & ZYDIS_ATTRIB_HAS_MODRM;

	if (has_relative_operand(found)) {
		insn->field = found->raw.imm[0].offset;
		if (found->raw.imm[0].size == 16)
			insn->kind = INSN_BAD;
		return;
	}
	if (has_modrm && found->raw.modrm.mod == 0 && found->raw.modrm.rm == 5) {
		insn->field = found->raw.disp.offset;
		if (found->address_width != 64)
			insn->kind = INSN_BAD;
		refer(decoder, insn_target(decoder->code, insn),
		      found->mnemonic == ZYDIS_MNEMONIC_LEA ? REFER_ADDRESS : REFER_CONTENT);
	} else if (decoder->code->fixed_address && found->raw.disp.size >= 32) {
		refer(decoder, found->raw.disp.value, REFER_NUMBER);
	}
	if (decoder->code->fixed_address && found->raw.imm[0].size >= 32)
		refer(decoder, found->raw.imm[0].value.u, REFER_NUMBER);
	if (has_modrm)
		decoder->piece.flags |= stack_use(found);
	if (insn->kind == INSN_JUMP_INDIRECT)
		decoder->piece.flags |= PIECE_INDIRECT;
	if (found->mnemonic == ZYDIS_MNEMONIC_STC || found->mnemonic == ZYDIS_MNEMONIC_CLC)
		decoder->piece.flags |= PIECE_LIVE_FLAGS;
}

static struct insn *add_insn(struct decoder *decoder, uint32_t at)
{
	struct code *code = decoder->code;

	if (code->nr_insns == decoder->room) {
		decoder->room *= 2;
		code->insns = g_renew(struct insn, code->insns, decoder->room);
	}
	code->insns[code->nr_insns] = (struct insn){
		.at = at, .branches = PLAN_NONE, .next = PLAN_NONE, .length = 1, .kind = INSN_BAD
	};
	return &code->insns[code->nr_insns++];
}

static void decode_range(struct decoder *decoder, uint32_t at, uint32_t end)
{
	const uint8_t *text = decoder->code->plan->text;
	ZydisDecodedInstruction found;

	while (at < end) {
		struct insn *insn = add_insn(decoder, at);

		if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder->zydis, NULL, text + at,
							       end - at, &found))) {
			insn->length = found.length;
			insn->kind = kind_of(&found);
			note_operands(decoder, insn, &found);
		}
		if (insn->kind == INSN_BAD)
			decoder->piece.flags |= PIECE_UNSURE;
		decoder->code->starts[at / 64] |= 1ULL << at % 64;
		at += insn->length;
	}
}

/* Where the padding at @at ends. Unknown code may start with no-ops, but not in mid-line. */
static uint32_t padding_end(const struct decoder *decoder, uint32_t at, uint32_t end)
{
	const uint8_t *text = decoder->code->plan->text;
	ZydisDecodedInstruction found;
	uint32_t sure = at;

	while (at < end &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder->zydis, NULL, text + at,
							  end - at, &found)) &&
	       (kind_of(&found) == INSN_NOP || found.mnemonic == ZYDIS_MNEMONIC_INT3)) {
		at += found.length;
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

void code_decode(struct code *code)
{
	g_autoptr(GArray) sections = code_sections(code);
	size_t words = code->plan->size / 64 + 1, count;
	const struct symbol *symbol = binary_symbols(code->binary, &count);
	const struct symbol *last = count ? symbol + count : symbol;
	struct decoder decoder = { .code = code,
				   .room = code->plan->size / 3 + 1,
				   .pieces = g_array_new(false, false, sizeof(struct piece)) };
	uint32_t done = 0, rank = 0;

	ZydisDecoderInit(&decoder.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder.zydis, ZYDIS_DECODER_MODE_MINIMAL, true);
	code->insns = g_new(struct insn, decoder.room);
	code->starts = g_new0(uint64_t, words);
	for (unsigned int i = 0; i < sections->len; i++) {
		struct span section = g_array_index(sections, struct span, i);

		if (section.start < done)
			continue;
		decode_section(&decoder, section, &symbol, last);
		done = section.end;
	}
	add_insn(&decoder, code->plan->size)->flags = INSN_FIRST;
	code->nr_insns--;
	code->nr_pieces = decoder.pieces->len;
	code->pieces = (struct piece *)g_array_free(decoder.pieces, false);

	code->ranks = g_new(uint32_t, words);
	for (size_t i = 0; i < words; i++) {
		code->ranks[i] = rank;
		rank += __builtin_popcountll(code->starts[i]);
	}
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
	uint32_t low = 0, high = code->nr_pieces;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (code->pieces[middle].first <= insn)
			low = middle;
		else
			high = middle;
	}
	return &code->pieces[low];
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
