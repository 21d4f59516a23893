// SPDX-License-Identifier: MIT
/*
 * Sees through what hardened code has in place of a ret or an indirect jump. The later stages read
 * each such instruction as the plain one that it stands for, and so a trampoline holds that one.
 *
 * A retpoline keeps the processor from speculating past an indirect jump:
 *
 *		call	2f
 *	1:	pause; lfence; jmp 1b
 *	2:	mov	%rax, (%rsp)		or, in place of a ret: lea 8(%rsp), %rsp
 *		ret
 *
 * It is either in line, or in a thunk that the whole module jumps to.
 */
#include "tools/patch/code.h"

#define SPECULATION_TRAP "\xf3\x90\x0f\xae\xe8" /* pause; lfence */
#define LFENCE "\x0f\xae\xe8"
#define MAX_RETPOLINE_INSNS 24

/* A plain instruction, which must be made as long as the one that it replaces. */
struct plain {
	uint8_t bytes[3];
	uint8_t length, kind;
};

static struct plain through_register(unsigned int number, enum insn_kind kind)
{
	uint8_t modrm = (kind == INSN_JUMP_INDIRECT ? 0xe0 : 0xd0) | (number & 7);

	return (struct plain){ { 0x40 | number >> 3, 0xff, modrm }, 3, kind };
}

static void replace(struct code *code, struct insn *insn, struct plain plain)
{
	uint8_t *bytes;

	if (insn->length < plain.length)
		return;
	if (code->text == code->plan->text)
		code->text = g_memdup2(code->plan->text, code->plan->size + EDIT_MAX_BYTES);
	bytes = code->text + insn->at;

	/* A CS prefix means nothing in 64-bit code. */
	memset(bytes, 0x2e, insn->length);
	memcpy(bytes + insn->length - plain.length, plain.bytes, plain.length);
	insn->kind = plain.kind;
	insn->field = 0;
	if (plain.kind == INSN_JUMP_INDIRECT)
		code_piece_of(code, insn - code->insns)->flags |= PIECE_INDIRECT;
}

/* What @insn does, if it is a ret or a jump through a register; for a call, as a @kind. */
static struct plain plain_of(const struct code *code, const struct insn *insn, enum insn_kind kind)
{
	const uint8_t *modrm;
	bool extended;

	if (insn->kind == INSN_RETURN && kind == INSN_JUMP_INDIRECT)
		return (struct plain){ { 0xc3 }, 1, INSN_RETURN };
	if (insn->kind != INSN_JUMP_INDIRECT)
		return (struct plain){};
	modrm = insn_modrm(code, insn);
	extended = modrm - 1 > insn_bytes(code, insn) && (modrm[-2] & 0xf1) == 0x41;
	return *modrm < 0xc0 ? (struct plain){}
			     : through_register((*modrm & 7) | extended << 3, kind);
}

/* The rest of a retpoline stays as it is, since a thread of a running process may be there. */
static bool replace_retpoline(struct code *code, const struct piece *piece, uint32_t call)
{
	uint32_t last = code_find(code, insn_target(code, &code->insns[call]));
	const uint8_t *bytes;
	struct plain plain;

	if (last <= call || last - call > MAX_RETPOLINE_INSNS || last + 1 >= piece->padding ||
	    code->insns[last + 1].kind != INSN_RETURN)
		return false;
	bytes = insn_bytes(code, &code->insns[last]);
	if (!memcmp(bytes, "\x48\x8d\x64\x24\x08", 5))
		plain = (struct plain){ { 0xc3 }, 1, INSN_RETURN };
	else if ((bytes[0] & 0xfb) == 0x48 && bytes[1] == 0x89 && (bytes[2] & 0xc7) == 0x04 &&
		 bytes[3] == 0x24)
		plain = through_register((bytes[2] >> 3 & 7) | (bytes[0] & 4) << 1,
					 INSN_JUMP_INDIRECT);
	else
		return false;
	replace(code, &code->insns[call], plain);
	for (uint32_t i = call + 1; i <= last + 1; i++)
		code->insns[i].kind = INSN_UNREACHED;
	return true;
}

static uint32_t start_of(const struct code *code, const struct piece *piece)
{
	const struct insn *first = &code->insns[piece->first];
	bool skipped = first->kind == INSN_ENDBR || !memcmp(insn_bytes(code, first), LFENCE, 3);

	return piece->first + (skipped && piece->first + 1 < piece->padding);
}

/* Returns whether any is in line, in the middle of a function. */
static bool replace_retpolines(struct code *code, struct piece *piece)
{
	bool in_line = false;

	for (uint32_t i = piece->first; i < piece->padding; i++) {
		const struct insn *insn = &code->insns[i];

		if (insn->kind != INSN_CALL ||
		    memcmp(insn_bytes(code, insn) + insn->length, SPECULATION_TRAP, 5) != 0 ||
		    !replace_retpoline(code, piece, i))
			continue;
		piece->flags |= PIECE_RETPOLINE;
		in_line |= i != start_of(code, piece);
	}
	return in_line && piece->symbol && !(piece->flags & PIECE_STUB);
}

/* A program may bring thunks of its own, which need not be retpolines. */
static bool has_name_of_thunk(const struct symbol *symbol)
{
	static const char *const prefixes[] = { "__x86_return_thunk", "__x86_indirect_thunk",
						"__llvm_retpoline_", "__llvm_external_retpoline_",
						"__llvm_lvi_thunk_" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes) && symbol->linkage[0] == '_'; i++) {
		if (g_str_has_prefix(symbol->linkage, prefixes[i]))
			return true;
	}
	return false;
}

/* With -fsanitize=cfi, a pointer to a function leads to a table of jumps, which takes its name. */
static bool is_in_jump_table(const struct code *code, const struct piece *piece)
{
	const struct insn *jump = &code->insns[start_of(code, piece)];
	const char *name = piece->symbol->linkage, *real;
	const struct piece *other;

	if (jump->kind != INSN_JUMP)
		return false;
	other = code_piece_at(code, insn_target(code, jump));
	real = other && other->symbol ? other->symbol->linkage : NULL;
	return g_str_has_suffix(name, ".cfi_jt") ||
	       (real && g_str_has_prefix(real, name) && !strcmp(real + strlen(name), ".cfi"));
}

/* Where retpolines are in line, an empty function looks just like a thunk. */
static bool is_thunk(const struct code *code, const struct piece *piece, bool any_in_line)
{
	if (!piece->symbol || !piece->symbol->linkage)
		return piece->flags & PIECE_RETPOLINE && (!piece->symbol || !any_in_line);
	return has_name_of_thunk(piece->symbol) &&
	       plain_of(code, &code->insns[start_of(code, piece)], INSN_JUMP_INDIRECT).length;
}

/* The instruction of a thunk that does what @insn leads there for; or NULL. */
static const struct insn *thunk_of(const struct code *code, const struct insn *insn)
{
	uint32_t target = code_find(code, insn_target(code, insn));
	const struct piece *piece = target == PLAN_NONE ? NULL : code_piece_of(code, target);

	if (!piece || !(piece->flags & PIECE_THUNK))
		return NULL;
	return &code->insns[target == piece->first ? start_of(code, piece) : target];
}

bool code_leads_to_return(const struct code *code, const struct insn *branch)
{
	const struct insn *thunk = thunk_of(code, branch);

	return thunk && thunk->kind == INSN_RETURN;
}

/* For an indirect call, a function calls the retpoline that it has in line. */
static const struct insn *own_retpoline(const struct code *code, const struct piece *piece,
					const struct insn *call)
{
	uint32_t target = code_find(code, insn_target(code, call));

	return target > piece->first && target < piece->padding &&
			       code->insns[target + 1].kind == INSN_UNREACHED
		       ? &code->insns[target]
		       : NULL;
}

static void replace_uses(struct code *code, const struct piece *piece)
{
	for (uint32_t i = piece->first; i < piece->padding; i++) {
		struct insn *insn = &code->insns[i];
		bool is_call = insn->kind == INSN_CALL;
		const struct insn *used = NULL;
		struct plain plain;

		if (insn->kind == INSN_JUMP)
			used = thunk_of(code, insn);
		else if (is_call && piece->flags & PIECE_RETPOLINE)
			used = own_retpoline(code, piece, insn);
		if (!used)
			continue;
		plain = plain_of(code, used, is_call ? INSN_CALL_INDIRECT : INSN_JUMP_INDIRECT);
		if (!plain.length)
			continue;
		replace(code, insn, plain);
		if (is_call)
			code->insns[used - code->insns].kind = INSN_UNREACHED;
	}
}

void code_find_thunks(struct code *code)
{
	bool any = memmem(code->text, code->plan->size, SPECULATION_TRAP, 5), any_in_line = false;
	struct piece *end = code->pieces + code->nr_pieces;

	for (struct piece *piece = code->pieces; any && piece < end; piece++)
		any_in_line |= replace_retpolines(code, piece);
	for (struct piece *piece = code->pieces; piece < end; piece++) {
		if (is_thunk(code, piece, any_in_line)) {
			piece->flags |= PIECE_THUNK | PIECE_STUB;
			any = true;
		} else if (piece->symbol && piece->symbol->linkage &&
			   is_in_jump_table(code, piece)) {
			piece->flags |= PIECE_STUB;
		}
	}
	for (const struct piece *piece = code->pieces; any && piece < end; piece++)
		replace_uses(code, piece);
}
