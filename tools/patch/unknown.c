// SPDX-License-Identifier: MIT
/*
 * Assumes the worst of bytes that are not known to be ordinary code. They may be data, so they are
 * never edited. They may also be code, so wherever they could jump to must stay open.
 */
#include "tools/patch/code.h"

static void pin_outside(struct code *code, const struct piece *piece, uint64_t at)
{
	uint32_t insn = code_find(code, code->plan->base + at);

	if (insn != PLAN_NONE && (insn < piece->first || insn >= piece->end))
		code->insns[insn].flags |= INSN_PINNED;
}

static bool holds_data(const struct code *code, const struct piece *piece)
{
	for (uint32_t i = piece->first; i < piece->padding; i++) {
		if (code->insns[i].kind == INSN_BAD)
			return true;
	}
	return piece->refusal;
}

/*
 * Data puts the decoder out of step, and then it misses the jumps that follow. So any byte may
 * start one. Since a byte in twelve would pass for a short jump, those count only where data was
 * seen.
 */
static void pin_hidden_jumps(struct code *code, const struct piece *piece)
{
	const struct insn *last = &code->insns[piece->padding - 1];
	uint32_t end = last->at + last->length;
	bool short_too = holds_data(code, piece);

	for (uint32_t at = code->insns[piece->first].at; at + 2 <= end; at++) {
		const uint8_t *bytes = code->text + at;
		unsigned int opcode_bytes = bytes[0] == 0x0f && bytes[1] >> 4 == 8
						    ? 2
						    : bytes[0] == 0xe8 || bytes[0] == 0xe9;
		int64_t next = (int64_t)at + opcode_bytes + sizeof(int32_t);
		int32_t distance;

		if (opcode_bytes && next <= end) {
			memcpy(&distance, bytes + opcode_bytes, sizeof(distance));
			pin_outside(code, piece, next + distance);
		} else if (short_too &&
			   (bytes[0] >> 4 == 7 || bytes[0] == 0xeb || (bytes[0] & 0xfc) == 0xe0)) {
			pin_outside(code, piece,
				    (int64_t)at + 2 + bytes[1] - (bytes[1] & 0x80) * 2L);
		}
	}
}

static bool may_run_on(const struct code *code, const struct piece *piece)
{
	uint32_t last = piece->padding - 1;

	while (last > piece->first && code->insns[last].kind == INSN_NOP)
		last--;
	return insn_goes_on(&code->insns[last]) && code->insns[last].kind != INSN_TRAP &&
	       !insn_is_call(&code->insns[last]) &&
	       (piece->symbol || code->insns[last].kind != INSN_NOP);
}

void code_pin_unknown(struct code *code)
{
	for (const struct piece *piece = code->pieces; piece < code->pieces + code->nr_pieces;
	     piece++) {
		if (may_run_on(code, piece))
			code->insns[piece->end].flags |= INSN_PINNED;
		if ((piece->flags & PIECE_UNSURE || piece->refusal) && !(piece->flags & PIECE_STUB))
			pin_hidden_jumps(code, piece);
	}
}

/* The instruction of its own function that @insn branches to; or PLAN_NONE. */
static uint32_t own_destination(const struct code *code, const struct piece *head,
				const struct insn *insn)
{
	uint32_t to = insn_is_branch(insn) ? code_destination(code, insn) : PLAN_NONE;

	return to != PLAN_NONE && code_owner(code, code_piece_of(code, to)) == head ? to
										    : PLAN_NONE;
}

/* The indexes of all that can be reached from a function's entry, or from a pinned instruction. */
static GHashTable *find_reached(const struct code *code, struct piece *head)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
	GHashTable *reached = g_hash_table_new(NULL, NULL);

	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->end; i++) {
			if (i == head->first || code->insns[i].flags & INSN_PINNED)
				g_array_append_val(pending, i);
		}
	}
	for (unsigned int next = 0; next < pending->len; next++) {
		uint32_t i = g_array_index(pending, uint32_t, next);

		for (; g_hash_table_add(reached, GUINT_TO_POINTER(i)); i++) {
			const struct insn *insn = &code->insns[i];
			uint32_t to = own_destination(code, head, insn);

			if (to != PLAN_NONE)
				g_array_append_val(pending, to);
			if (!insn_goes_on(insn) || insn[1].flags & INSN_FIRST)
				break;
		}
	}
	return reached;
}

static void unlink_branch(struct code *code, uint32_t from, uint32_t to)
{
	uint32_t *link = &code->insns[to].branches;

	while (*link != PLAN_NONE && *link != from)
		link = &code->insns[*link].next;
	if (*link == from)
		*link = code->insns[from].next;
}

static void freeze(struct code *code, struct piece *head, uint32_t index)
{
	struct insn *insn = &code->insns[index];
	uint32_t to = own_destination(code, head, insn);

	if (to != PLAN_NONE) {
		unlink_branch(code, index, to);
		code->insns[to].flags |= INSN_PINNED;
	}
	if (insn_goes_on(insn))
		insn[1].flags |= INSN_PINNED;

	/* Compilers leave a stray jump or trap here and there. */
	if (insn->kind != INSN_JUMP && insn->kind != INSN_TRAP && insn->kind != INSN_NOP)
		head->flags |= PIECE_HAS_UNREACHED | PIECE_HAS_LABELS;
	insn->kind = INSN_UNREACHED;
	insn->flags &= ~INSN_EXIT;
}

/* Data may well start or end with bytes that look like padding. */
static void freeze_padding(struct insn *insn, int step)
{
	for (insn += step; insn->flags & INSN_DEAD; insn += step) {
		insn->kind = INSN_UNREACHED;
		insn->flags &= ~INSN_DEAD;
	}
}

void code_freeze_unreached(struct code *code, struct piece *head)
{
	g_autoptr(GHashTable) reached = find_reached(code, head);

	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			struct insn *insn = &code->insns[i];
			bool is_stray = insn->kind == INSN_JUMP || insn->kind == INSN_TRAP;

			if (insn->kind == INSN_UNREACHED || insn->flags & INSN_DEAD ||
			    g_hash_table_contains(reached, GUINT_TO_POINTER(i)))
				continue;
			freeze(code, head, i);
			if (!is_stray && i > piece->first)
				freeze_padding(insn, -1);
			if (!is_stray)
				freeze_padding(insn, 1);
		}
	}
}
