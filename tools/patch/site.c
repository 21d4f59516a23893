// SPDX-License-Identifier: MIT
#include "tools/patch/site.h"

#include "tools/patch/shape.h"

#define JUMP_BYTES 5
#define SHORT_BYTES 2
#define REACH_BACK 128
#define REACH_ON 127
#define MAX_WINDOW 8 /* instructions before the one that has to move */
#define MAX_DEPTH 3

#define INSN_ARRIVAL (INSN_PINNED | INSN_RETURN_TO)

struct undo {
	uint32_t index;
	uint32_t before : 31, is_byte : 1;
};

static bool settle(struct sites *sites, unsigned int first, enum effort effort);

struct site_mark site_mark(const struct sites *sites)
{
	return (struct site_mark){ sites->undo->len, sites->moved->len, sites->code->changes->len };
}

void site_undo(struct sites *sites, struct site_mark mark)
{
	for (unsigned int i = sites->undo->len; i-- > mark.undo;) {
		const struct undo *undo = &g_array_index(sites->undo, struct undo, i);

		if (undo->is_byte)
			sites->bytes[undo->index] = undo->before;
		else
			sites->code->insns[undo->index].flags = undo->before;
	}
	g_array_set_size(sites->undo, mark.undo);
	g_array_set_size(sites->moved, mark.moved);
	g_array_set_size(sites->code->changes, mark.changes);
}

/* Spare bytes are spare only while their function is patched, so no other may have them. */
void site_commit(struct sites *sites)
{
	for (unsigned int i = 0; i < sites->moved->len; i++) {
		const struct insn *insn =
			&sites->code->insns[g_array_index(sites->moved, uint32_t, i)];

		memset(sites->bytes + insn->at, BYTE_CLAIMED, insn->length);
	}
	g_array_set_size(sites->undo, 0);
	g_array_set_size(sites->moved, 0);
}

static bool give_up(struct sites *sites, struct site_mark mark)
{
	site_undo(sites, mark);
	return false;
}

void site_flag(struct sites *sites, uint32_t insn, unsigned int flags)
{
	struct undo undo = { insn, sites->code->insns[insn].flags, false };

	g_array_append_val(sites->undo, undo);
	sites->code->insns[insn].flags |= flags;
}

static void set_bytes(struct sites *sites, uint32_t at, unsigned int length, enum byte_state state)
{
	struct undo undo[EDIT_MAX_BYTES];
	unsigned int count = 0;

	for (; length; at++, length--) {
		if (sites->bytes[at] == BYTE_CLAIMED)
			continue;
		undo[count++] = (struct undo){ at, sites->bytes[at], true };
		sites->bytes[at] = state;
	}
	g_array_append_vals(sites->undo, undo, count);
}

static bool on_one_page(uint32_t first, uint32_t last)
{
	return first / PATCH_PAGE == last / PATCH_PAGE;
}

/* Returns the new change, or PLAN_NONE if its bytes cannot be had. */
static uint32_t claim(struct sites *sites, uint32_t at, unsigned int length, enum edit_kind kind,
		      uint32_t insn)
{
	struct change change = { .edit = { .at = at, .length = length, .kind = kind },
				 .insn = insn,
				 .island = PLAN_NONE,
				 .call = sites->call };

	if (length > EDIT_MAX_BYTES || !on_one_page(at, at + length - 1) ||
	    memchr(sites->bytes + at, BYTE_CLAIMED, length))
		return PLAN_NONE;
	set_bytes(sites, at, length, BYTE_CLAIMED);
	g_array_append_val(sites->code->changes, change);
	return sites->code->changes->len - 1;
}

static bool can_fake_call(const struct code *code, const struct insn *insn)
{
	/* The push would move an operand that is on the stack. */
	return insn->kind == INSN_CALL ||
	       (insn->kind == INSN_CALL_INDIRECT && !insn_reads_stack(code, insn));
}

static bool take(struct sites *sites, uint32_t index, enum effort effort)
{
	const struct insn *insn = &sites->code->insns[index];

	if (insn->flags & (INSN_MOVED | INSN_DEAD))
		return true;
	if (insn->kind > INSN_RETURN &&
	    (effort < EFFORT_CALLS || !can_fake_call(sites->code, insn)))
		return false;
	site_flag(sites, index, INSN_MOVED);
	set_bytes(sites, insn->at, insn->length, BYTE_SPARE);
	g_array_append_val(sites->moved, index);
	return true;
}

/* Moves whatever lies in the @length bytes from instruction @index on. */
static bool clear_bytes(struct sites *sites, uint32_t index, unsigned int length,
			enum effort effort)
{
	const struct insn *insns = sites->code->insns;
	uint32_t end = insns[index].at + length;

	while (insns[index].at + insns[index].length < end) {
		index++;
		if (insns[index].flags & (INSN_FIRST | INSN_ARRIVAL | INSN_DOOR) ||
		    !take(sites, index, effort))
			return false;
	}
	return true;
}

static bool is_arrival(const struct insn *insn)
{
	return insn->flags & INSN_ARRIVAL && !(insn->flags & INSN_WATCHED);
}

static bool needs_door(const struct insn *insn)
{
	if (insn->flags & (INSN_DOOR | INSN_DEAD))
		return false;
	return is_arrival(insn) || (!(insn->flags & INSN_FIRST) && !(insn[-1].flags & INSN_MOVED) &&
				    insn_goes_on(insn - 1));
}

/* The places that a short jump which ends at @from can reach, and that are ours to take. */
static struct span reach_of(const struct sites *sites, uint32_t insn, uint32_t from)
{
	const struct code *code = sites->code;
	uint32_t end = code->plan->size;

	if (!sites->roam)
		end = code->insns[code_piece_of(code, insn)->end].at;
	return (struct span){ MAX(from, REACH_BACK) - REACH_BACK,
			      MIN(from + REACH_ON + JUMP_BYTES, end) };
}

/* Spare bytes on another page would make two pages wait for each other. */
static uint32_t find_room(const struct sites *sites, struct span reach, uint32_t user)
{
	unsigned int run = 0;

	for (uint32_t at = reach.start; at < reach.end; at++) {
		bool usable = sites->bytes[at] == BYTE_PADDING ||
			      (sites->bytes[at] == BYTE_SPARE && on_one_page(at, user));

		run = usable ? (at % PATCH_PAGE ? run : 0) + 1 : 0;
		if (run == JUMP_BYTES)
			return at + 1 - JUMP_BYTES;
	}
	return PLAN_NONE;
}

static bool leads_to_moved(const struct code *code, const struct insn *insn)
{
	uint32_t to = insn_is_branch(insn) ? code_destination(code, insn) : PLAN_NONE;

	return to != PLAN_NONE && code->insns[to].flags & INSN_MOVED;
}

/* What it would cost to move a run of instructions from @first to *@last, for an island; or -1. */
static int eviction_cost(const struct sites *sites, uint32_t first, uint32_t *last,
			 struct span reach, uint32_t user)
{
	const struct code *code = sites->code;
	const struct insn *start = &code->insns[first], *insn = start;
	const struct piece *head = code_owner(code, code_piece_of(code, first));
	bool ours = head == sites->head, door = needs_door(start) || start->branches != PLAN_NONE;
	uint32_t end = start->at + (door ? 2 : 1) * JUMP_BYTES;
	unsigned int flags = 0;

	if (end > reach.end || end - JUMP_BYTES < reach.start || !on_one_page(start->at, user) ||
	    !on_one_page(end - 1, user))
		return -1;
	for (; insn == start || insn[-1].at + insn[-1].length < end; insn++) {
		bool arrival =
			insn->flags & (INSN_FIRST | INSN_ARRIVAL) || insn->branches != PLAN_NONE;

		if (insn->kind > INSN_JUMP || (arrival && insn != start) ||
		    (!ours && leads_to_moved(code, insn)))
			return -1;
		flags |= insn->flags;
	}
	/* In a neighbour, the run must stand alone, whether that is patched or not. */
	if (!ours &&
	    (!sites->roam || head->function == PLAN_NONE || !sites->settled[head->function] ||
	     ((first ? start[-1].flags : 0) | insn->flags) & INSN_MOVED))
		return -1;
	if (flags & (INSN_MOVED | INSN_AIMED | INSN_DEAD | INSN_ENTRY | INSN_EXIT))
		return -1;
	*last = insn - 1 - code->insns;
	return door + !ours + 3 * !!(flags & INSN_IN_LOOP);
}

static bool evict(struct sites *sites, uint32_t near, struct span reach, uint32_t user)
{
	const struct insn *insns = sites->code->insns;
	uint32_t best = PLAN_NONE, best_last = 0, last = 0;
	unsigned int first_moved = sites->moved->len;
	int best_cost = INT_MAX;

	while (near && insns[near - 1].at + JUMP_BYTES >= reach.start)
		near--;
	for (; insns[near].at < reach.end && best_cost; near++) {
		int cost = eviction_cost(sites, near, &last, reach, user);

		if (cost >= 0 && cost < best_cost) {
			best = near;
			best_last = last;
			best_cost = cost;
		}
	}
	if (best == PLAN_NONE)
		return false;
	for (uint32_t i = best; i <= best_last; i++)
		take(sites, i, EFFORT_JUMPS);
	if (best_cost % 3 && !needs_door(&insns[best]))
		site_flag(sites, best, INSN_PINNED);
	return settle(sites, first_moved, EFFORT_JUMPS);
}

/* Gives the short jump @change an island, which leads where the jump is meant to. */
static bool add_island(struct sites *sites, uint32_t change, enum effort effort)
{
	struct change jump = *code_change(sites->code, change);
	struct span reach = reach_of(sites, jump.insn, jump.edit.at + jump.edit.length);
	uint32_t at = find_room(sites, reach, jump.edit.at), island;

	if (at == PLAN_NONE && effort >= EFFORT_EVICTIONS &&
	    evict(sites, jump.insn, reach, jump.edit.at))
		at = find_room(sites, reach, jump.edit.at);
	if (at == PLAN_NONE)
		return false;
	island = claim(sites, at, JUMP_BYTES, EDIT_ISLAND, jump.insn);
	code_change(sites->code, island)->is_door = jump.is_door;
	code_change(sites->code, change)->island = island;
	return true;
}

/*
 * A call door writes the word below the stack pointer a few instructions early. They may still want
 * what is there, through a pointer, unless a push or an earlier call has just overwritten it.
 */
static bool may_read_below(const struct code *code, uint32_t first)
{
	const struct insn *start = &code->insns[first];

	if (start->flags & INSN_RETURN_TO && insn_is_call(start - 1))
		return false;
	for (const struct insn *insn = start;
	     insn->kind <= INSN_NOP && insn->at - start->at < JUMP_BYTES; insn++) {
		if (insn_is_push(code, insn))
			return false;
		if (shape_of(insn_bytes(code, insn), insn->length).uses_memory)
			return true;
	}
	return false;
}

/*
 * If a call comes within a jump's length, the door can be a call that ends where it did. The
 * trampoline then only has to jump, and the processor still sees a call for the return.
 */
static unsigned int clear_for_call(struct sites *sites, uint32_t first)
{
	const struct insn *insns = sites->code->insns;
	unsigned int length;
	uint32_t call = first;

	if (sites->head->flags & PIECE_RED_ZONE)
		return 0;
	while (insns[call].kind <= INSN_NOP && insns[call].at - insns[first].at < JUMP_BYTES) {
		call++;
		if (insns[call].flags & (INSN_FIRST | INSN_ARRIVAL | INSN_MOVED | INSN_DEAD) ||
		    insns[call].branches != PLAN_NONE)
			return 0;
	}
	length = insns[call].at + insns[call].length - insns[first].at;
	if (!insn_is_call(&insns[call]) || insns[call].at - insns[first].at >= JUMP_BYTES ||
	    length < JUMP_BYTES || may_read_below(sites->code, first) ||
	    !clear_bytes(sites, first, length, EFFORT_CALLS))
		return 0;
	return length;
}

static bool try_door(struct sites *sites, uint32_t index, enum edit_kind kind, enum effort effort)
{
	struct site_mark mark = site_mark(sites);
	unsigned int length = kind == EDIT_SHORT ? SHORT_BYTES : JUMP_BYTES;
	uint32_t change = PLAN_NONE;

	if (kind == EDIT_CALL)
		length = clear_for_call(sites, index);
	else if (!clear_bytes(sites, index, length, effort))
		length = 0;
	if (length)
		change = claim(sites, sites->code->insns[index].at, length, kind, index);
	if (change == PLAN_NONE)
		return give_up(sites, mark);
	code_change(sites->code, change)->is_door = true;
	sites->code->door_of[index] = change;
	site_flag(sites, index, INSN_DOOR | (kind == EDIT_CALL ? INSN_CALL_DOOR : 0));
	if (!settle(sites, mark.moved, effort) ||
	    (kind == EDIT_SHORT && !add_island(sites, change, effort)))
		return give_up(sites, mark);
	return true;
}

static bool open_door(struct sites *sites, uint32_t index, enum effort effort)
{
	return try_door(sites, index, EDIT_CALL, effort) ||
	       try_door(sites, index, EDIT_JUMP, effort) ||
	       (effort >= EFFORT_ISLANDS && try_door(sites, index, EDIT_SHORT, effort));
}

/* Leaves the branch or call @index where it is. */
static bool aim_in_place(struct sites *sites, uint32_t index, enum effort effort)
{
	const struct insn *insn = &sites->code->insns[index];
	struct site_mark mark = site_mark(sites);
	uint32_t change;

	if (insn->kind == INSN_JUMP_INDIRECT)
		change = claim(sites, insn->at, JUMP_BYTES, EDIT_JUMP, index);
	else if (insn->kind == INSN_CALL_INDIRECT)
		change = claim(sites, insn->at, insn->length, EDIT_CALL, index);
	else if (!insn_is_short(insn))
		change = claim(sites, insn->at + insn->field, sizeof(int32_t), EDIT_REL32, index);
	else if (effort >= EFFORT_ISLANDS)
		change = claim(sites, insn->at + insn->field, 1, EDIT_REL8, index);
	else
		return false;
	if (change == PLAN_NONE)
		return false;
	sites->code->aim_of[index] = change;
	site_flag(sites, index, INSN_AIMED);
	return !insn_is_short(insn) || add_island(sites, change, effort) || give_up(sites, mark);
}

/* A door with a probe is for calls and returns alone. That of an import is the lesser need. */
static bool may_share(const struct insn *insn, enum effort effort)
{
	return !(insn->flags & INSN_ENTRY) &&
	       (effort >= EFFORT_LOOPS || !(insn->flags & INSN_RETURN_TO) ||
		!(insn[-1].flags & INSN_IMPORT));
}

/* Keeps @branch working, now that its destination @to has moved. */
static bool divert(struct sites *sites, uint32_t branch, uint32_t to, enum effort effort)
{
	const struct insn *from = &sites->code->insns[branch], *insn = &sites->code->insns[to];
	bool done;

	if (from->flags & (INSN_MOVED | INSN_AIMED))
		return true;
	if (branch >= to && from->flags & INSN_IN_LOOP && effort < EFFORT_LOOPS)
		return false;
	if (may_share(insn, effort) &&
	    (insn->flags & INSN_DOOR ||
	     (insn_is_short(from) && try_door(sites, to, EDIT_JUMP, EFFORT_JUMPS)))) {
		site_flag(sites, to, INSN_SHARED);
		return true;
	}
	if (aim_in_place(sites, branch, effort))
		return true;
	if (effort < EFFORT_LOOPS || sites->depth == MAX_DEPTH)
		return false;
	sites->depth++;
	done = site_move(sites, branch, effort);
	sites->depth--;
	return done;
}

/* Opens the ways to the instructions that have moved, from number @first on. May leave a mess. */
static bool settle(struct sites *sites, unsigned int first, enum effort effort)
{
	const struct insn *insns = sites->code->insns;
	unsigned int end = sites->moved->len;

	for (unsigned int i = first; i < end; i++) {
		uint32_t index = g_array_index(sites->moved, uint32_t, i);

		if (needs_door(&insns[index]) && !open_door(sites, index, effort))
			return false;
	}
	for (unsigned int i = first; i < end; i++) {
		uint32_t index = g_array_index(sites->moved, uint32_t, i);

		for (uint32_t branch = insns[index].branches; branch != PLAN_NONE;
		     branch = insns[branch].next) {
			if (!divert(sites, branch, index, effort))
				return false;
		}
	}
	return true;
}

static bool move_range(struct sites *sites, uint32_t first, uint32_t last, enum effort effort)
{
	struct site_mark mark = site_mark(sites);

	for (uint32_t i = first; i <= last; i++) {
		/* A call is the start of a call door, if nothing else. */
		if (!take(sites, i, first == last ? EFFORT_CALLS : effort))
			return give_up(sites, mark);
	}
	if (first == last && insn_is_call(&sites->code->insns[first]) && effort < EFFORT_CALLS &&
	    !try_door(sites, first, EDIT_CALL, effort))
		return give_up(sites, mark);
	return settle(sites, mark.moved, effort) || give_up(sites, mark);
}

static bool can_start_earlier(const struct insn *insn)
{
	return !(insn->flags & INSN_FIRST) && !is_arrival(insn) && !(insn[-1].flags & INSN_MOVED) &&
	       insn_goes_on(insn - 1);
}

bool site_move(struct sites *sites, uint32_t insn, enum effort effort)
{
	const struct insn *insns = sites->code->insns;
	uint32_t first = insn;

	if (insns[insn].flags & INSN_MOVED)
		return true;
	while (insn - first < MAX_WINDOW && can_start_earlier(&insns[first]))
		first--;

	/* Joining a trampoline that ends just before saves the way out and back in. */
	if (insn - first < MAX_WINDOW / 2 && !needs_door(&insns[first]) &&
	    insns[first].branches == PLAN_NONE && move_range(sites, first, insn, EFFORT_JUMPS))
		return true;
	for (uint32_t start = insn + 1; start-- > first;) {
		if (move_range(sites, start, insn, effort))
			return true;
	}
	return false;
}

/* Its byte stays, since indirect jumps still lead there once their probe has ended the call. */
void site_watch(struct sites *sites, uint32_t insn)
{
	site_flag(sites, insn, INSN_WATCHED);
	set_bytes(sites, sites->code->insns[insn].at, 1, BYTE_CLAIMED);
}

bool site_aim(struct sites *sites, uint32_t insn, enum effort effort)
{
	const struct insn *from = &sites->code->insns[insn];

	return from->flags & (INSN_MOVED | INSN_AIMED) || aim_in_place(sites, insn, effort) ||
	       site_move(sites, insn, effort);
}

bool site_listen(struct sites *sites, uint32_t insn, enum effort effort)
{
	const struct insn *insns = sites->code->insns, *call = &insns[insn];
	struct site_mark mark = site_mark(sites);

	if (call->flags & (INSN_FIRST | INSN_RETURN_TO) || code_is_entered(sites->code, call))
		return false;
	if (insn_goes_on(call - 1) && !site_move(sites, insn - 1, effort))
		return false;
	for (uint32_t branch = call->branches; branch != PLAN_NONE; branch = insns[branch].next) {
		if (!site_aim(sites, branch, effort))
			return give_up(sites, mark);
	}
	site_flag(sites, insn, INSN_WATCHED);
	return true;
}
