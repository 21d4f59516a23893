// SPDX-License-Identifier: MIT
/* Joins pieces into functions, and follows every direct jump and call. */
#include "tools/patch/code.h"

#define MAX_FRAGMENT_CHAIN 256

/**
 * struct dealings - one piece's jumps from and to others
 * @source:	the first piece that jumps to it, or PLAN_NONE
 * @shared:	others do too
 * @rejoins:	a piece into whose middle it jumps, or PLAN_NONE
 * @jumped_to:	its start is the destination of a jump
 * @not_by_tail: some jump to it does not look like a tail call
 */
struct dealings {
	uint32_t source, rejoins;
	bool shared, jumped_to, not_by_tail;
};

static bool is_unnamed(const struct piece *piece)
{
	return piece->symbol && piece->symbol->flags & SYMBOL_UNNAMED;
}

static bool is_inside(const struct piece *piece, uint32_t insn)
{
	return insn >= piece->first && insn < piece->end;
}

static bool leads_to_own_end(const struct code *code, const struct piece *piece, uint32_t insn)
{
	return insn_target(code, &code->insns[insn]) ==
	       piece->symbol->address + piece->symbol->size;
}

static void note_dealings(struct code *code, struct piece *piece, struct dealings *all)
{
	uint32_t self = piece - code->pieces;

	for (uint32_t i = piece->first; i < piece->padding; i++) {
		const struct insn *insn = &code->insns[i];
		struct dealings *dealings;
		struct piece *other;
		uint32_t target;

		if (insn->kind != INSN_CALL && !insn_is_branch(insn))
			continue;
		target = code_find(code, insn_target(code, insn));
		if (target == PLAN_NONE || (insn->kind != INSN_CALL && is_inside(piece, target)))
			continue;
		other = code_piece_of(code, target);
		if (insn->kind == INSN_CALL) {
			other->flags |= target == other->first ? PIECE_CALLED : PIECE_CALLED_WITHIN;
			continue;
		}
		if (piece->flags & PIECE_UNSURE || other->flags & PIECE_STUB ||
		    target >= other->padding)
			continue;
		if (target != other->first)
			all[self].rejoins = other - code->pieces;
		if (!is_unnamed(other) || leads_to_own_end(code, piece, i))
			continue;
		dealings = &all[other - code->pieces];
		dealings->shared |= dealings->source != PLAN_NONE && dealings->source != self;
		dealings->source = MIN(dealings->source, self);
		dealings->jumped_to |= target == other->first;
		dealings->not_by_tail |= target != other->first || insn->kind != INSN_JUMP ||
					 code_frame_state(code, i) == FRAME_BUILT;
	}
}

/* Without symbols, only the way it is entered tells foo.cold from a function. */
static uint32_t guess_owner(struct code *code, struct piece *piece, const struct dealings *dealings)
{
	const struct piece *rejoined =
		dealings->rejoins == PLAN_NONE ? NULL : &code->pieces[dealings->rejoins];
	bool built;

	if (piece->flags & PIECE_CALLED)
		return PLAN_NONE;
	/* gcc starts a fragment with a no-op, under no frame, if a handler would come first. */
	built = code_frame_state(code, piece->first + (code->insns[piece->first].kind == INSN_NOP &&
						       piece->first + 1 < piece->padding)) ==
		FRAME_BUILT;
	if (!built && !(rejoined && (rejoined->flags & PIECE_CALLED || !is_unnamed(rejoined))) &&
	    (!dealings->jumped_to || dealings->shared ||
	     !(dealings->not_by_tail || dealings->rejoins == dealings->source)))
		return PLAN_NONE;
	piece->flags |= PIECE_FRAGMENT;
	return rejoined ? dealings->rejoins : dealings->source;
}

static uint32_t find_owner(struct code *code, struct piece *piece, const struct dealings *dealings)
{
	const struct piece *owner;

	if (is_unnamed(piece))
		return guess_owner(code, piece, dealings);
	if (!piece->symbol || !(piece->symbol->flags & SYMBOL_FRAGMENT))
		return PLAN_NONE;
	piece->flags |= PIECE_FRAGMENT;
	owner = code_piece_at(code, piece->symbol->owner->address);
	return owner ? (uint32_t)(owner - code->pieces) : PLAN_NONE;
}

/* A fragment may have dealings with other fragments alone. */
static uint32_t find_head(const struct code *code, const uint32_t *owners, uint32_t piece)
{
	for (int steps = 0; steps < MAX_FRAGMENT_CHAIN; steps++) {
		piece = owners[piece];
		if (piece == PLAN_NONE || !(code->pieces[piece].flags & PIECE_FRAGMENT))
			return piece;
	}
	return PLAN_NONE;
}

void code_join_pieces(struct code *code)
{
	g_autofree struct dealings *all = g_new(struct dealings, code->nr_pieces);
	g_autofree uint32_t *owners = g_new(uint32_t, code->nr_pieces);

	for (uint32_t i = 0; i < code->nr_pieces; i++)
		all[i] = (struct dealings){ .source = PLAN_NONE, .rejoins = PLAN_NONE };
	for (uint32_t i = 0; i < code->nr_pieces; i++)
		note_dealings(code, &code->pieces[i], all);
	for (uint32_t i = 0; i < code->nr_pieces; i++)
		owners[i] = find_owner(code, &code->pieces[i], &all[i]);
	for (uint32_t i = 0; i < code->nr_pieces; i++) {
		uint32_t owner = find_head(code, owners, i);
		struct piece *head = owner == PLAN_NONE ? NULL : &code->pieces[owner];

		if (!head || !head->symbol)
			continue;
		code->pieces[i].owner = owner;
		code->pieces[i].next = head->next;
		head->next = i;
	}
}

/* pop, leave, or an addition to %rsp */
static bool takes_frame_down(const uint8_t *bytes)
{
	return (bytes[bytes[0] == 0x41] & 0xf8) == 0x58 || bytes[0] == 0xc9 ||
	       (bytes[0] == 0x48 && (bytes[1] == 0x83 || bytes[1] == 0x81) && bytes[2] == 0xc4);
}

bool code_follows_epilogue(const struct code *code, uint32_t insn)
{
	const struct insn *at = &code->insns[insn];

	/* The scheduler may put a few moves after the last pop. */
	for (int steps = 0; steps < 4 && !(at->flags & INSN_FIRST); steps++) {
		at--;
		if (at->kind != INSN_PLAIN)
			return false;
		if (takes_frame_down(insn_bytes(code, at)))
			return true;
	}
	return false;
}

uint32_t code_destination(const struct code *code, const struct insn *branch)
{
	uint32_t target = code_find(code, insn_target(code, branch));

	/*
	 * A loop that starts at the very top must not run the entry probe, which follows endbr64.
	 */
	if (target != PLAN_NONE && code->insns[target].kind == INSN_ENDBR &&
	    code->insns[target].flags & INSN_FIRST && !(code->insns[target + 1].flags & INSN_FIRST))
		target++;
	return target;
}

static void pin_foreign(struct code *code, const struct piece *from, const struct insn *insn)
{
	uint64_t address = insn_target(code, insn);
	uint32_t target = code_find(code, address);
	struct piece *piece;

	if (target != PLAN_NONE) {
		code->insns[target].flags |= INSN_PINNED;
		return;
	}
	piece = from->flags & PIECE_UNSURE ? NULL : code_piece_at(code, address);
	if (piece)
		piece_refuse(piece, "a jump leads into the middle of an instruction");
}

static void follow_call(struct code *code, struct piece *piece, struct insn *insn)
{
	uint32_t target = code_find(code, insn_target(code, insn));

	pin_foreign(code, piece, insn);
	if (target == PLAN_NONE || piece->flags & PIECE_UNSURE)
		return;
	if (target > piece->first && target < piece->padding)
		piece_refuse(piece, "it calls into its own middle");
}

static void link_branch(struct code *code, const struct piece *piece, uint32_t from)
{
	uint32_t to = code_destination(code, &code->insns[from]);

	code->insns[from].next = code->insns[to].branches;
	code->insns[to].branches = from;

	/* A long way back is more often a cold path that rejoins than a loop. */
	for (uint32_t i = to; is_inside(piece, to) && i <= from && from - to < 64; i++)
		code->insns[i].flags |= INSN_IN_LOOP;
}

/* gcc sends what cannot happen to an empty fragment, which starts where the next symbol does. */
static bool leads_nowhere(const struct code *code, const struct insn *insn,
			  const struct piece *other, uint32_t target)
{
	if (!other || target != other->first)
		return false;
	return other->flags & PIECE_FRAGMENT ? code_owner(code, other) != other
					     : insn->kind == INSN_BRANCH;
}

static void leave_by_jump(struct code *code, struct piece *piece, uint32_t from,
			  struct piece *other)
{
	struct insn *insn = &code->insns[from];
	enum frame_state state = code_frame_state(code, from);
	uint32_t target = code_find(code, insn_target(code, insn));
	bool to_start = other && target == other->first && !(other->flags & PIECE_FRAGMENT);
	bool to_unknown = other && (!other->symbol || other->flags & PIECE_STUB);

	pin_foreign(code, piece, insn);
	if ((to_start || to_unknown) && state != FRAME_BUILT && insn->kind != INSN_ODD_BRANCH) {
		insn->flags |= INSN_EXIT;
	} else if (!leads_to_own_end(code, piece, from) &&
		   !leads_nowhere(code, insn, other, target)) {
		piece_refuse(piece, "it jumps into the middle of another function");
	}
}

static void follow_branch(struct code *code, struct piece *piece, uint32_t from)
{
	uint64_t address = insn_target(code, &code->insns[from]);
	uint32_t target = code_find(code, address);
	struct piece *head = code_owner(code, piece);
	struct piece *other = is_inside(piece, target) ? piece : code_piece_at(code, address);

	if (!other || other->owner != piece->owner || target == PLAN_NONE ||
	    (target == head->first && code_follows_epilogue(code, from)))
		leave_by_jump(code, piece, from, other);
	else if (target < other->padding)
		link_branch(code, piece, from);
	else if (!leads_to_own_end(code, piece, from))
		leave_by_jump(code, piece, from, NULL);
	else if (code_frame_state(code, from) == FRAME_UNKNOWN)
		piece_refuse(piece, "it runs on into the next function");
}

static void follow_piece(struct code *code, struct piece *piece)
{
	for (uint32_t i = piece->first; i < piece->padding; i++) {
		struct insn *insn = &code->insns[i];

		if (insn->kind == INSN_CALL)
			follow_call(code, piece, insn);
		else if (insn_is_branch(insn) && piece->flags & PIECE_UNSURE)
			pin_foreign(code, piece, insn);
		else if (insn_is_branch(insn))
			follow_branch(code, piece, i);
		if (i + 1 < piece->padding &&
		    (insn_is_call(insn) || insn->kind == INSN_SYSCALL || insn->kind == INSN_TRAP))
			insn[1].flags |= INSN_RETURN_TO;
	}
}

void code_follow_jumps(struct code *code)
{
	for (uint32_t i = 0; i < code->nr_pieces; i++)
		follow_piece(code, &code->pieces[i]);
}
