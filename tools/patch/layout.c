// SPDX-License-Identifier: MIT
/* Finds room for every probe of every function, at the least cost to the program. */
#include "tools/patch/integrity.h"
#include "tools/patch/site.h"

typedef bool attempt_fn(struct sites *sites, uint32_t insn, enum effort effort);

static bool persist(attempt_fn *attempt, struct sites *sites, uint32_t insn, enum effort utmost)
{
	for (enum effort effort = EFFORT_JUMPS; effort <= utmost; effort++) {
		if (attempt(sites, insn, effort))
			return true;
	}
	return false;
}

static bool move_indirect_jumps(struct sites *sites)
{
	for_each_piece(piece, sites->code, sites->head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			const struct insn *insn = &sites->code->insns[i];

			if (insn->kind == INSN_JUMP_INDIRECT && !insn->field &&
			    !persist(site_move, sites, i, EFFORT_LOOPS))
				return false;
		}
	}
	return true;
}

/* A case of a switch may be one byte long. Then the switch itself has to look out for it. */
static bool place_watched(struct sites *sites, uint32_t index)
{
	const struct insn *insn = &sites->code->insns[index];
	struct site_mark mark = site_mark(sites);

	if (insn->kind != INSN_RETURN ||
	    (insn->flags & (INSN_TAKEN | INSN_RETURN_TO | INSN_ENTRY)) != INSN_TAKEN)
		return false;
	sites->head->flags |= PIECE_WATCHES;
	site_watch(sites, index);
	if (persist(site_move, sites, index, EFFORT_CALLS) && move_indirect_jumps(sites))
		return true;
	site_undo(sites, mark);
	return false;
}

static bool place_exit(struct sites *sites, uint32_t index)
{
	const struct insn *insn = &sites->code->insns[index];
	bool direct = insn_is_branch(insn) || insn->flags & INSN_IMPORT;

	return persist(direct ? site_aim : site_move, sites, index, EFFORT_CALLS) ||
	       place_watched(sites, index);
}

static bool place_return(struct sites *sites, uint32_t index, enum effort utmost)
{
	const struct insn *insn = &sites->code->insns[index];
	struct site_mark mark = site_mark(sites);

	if (!(insn->flags & INSN_PINNED) && persist(site_move, sites, index, utmost) &&
	    !(insn->flags & INSN_SHARED))
		return true;
	site_undo(sites, mark);
	return false;
}

/*
 * The call keeps its return address. Where that has no room for a probe, a wrapper makes the call
 * if it may.
 */
static void place_import(struct sites *sites, uint32_t index)
{
	const struct insn *call = &sites->code->insns[index];
	enum import_habit habit = code_import_habit(sites->code, call);
	struct site_mark mark = site_mark(sites);
	unsigned int flags = INSN_SHOWN;

	sites->call = index;
	if (habit != HABIT_NO_RETURN && call[1].flags & INSN_RETURN_TO &&
	    !place_return(sites, index + 1, EFFORT_EVICTIONS) &&
	    (code_can_wrap(sites->code, call) || !place_return(sites, index + 1, EFFORT_CALLS)))
		flags |= INSN_WRAPPED;
	if (persist(site_aim, sites, index, EFFORT_CALLS))
		site_flag(sites, index, flags);
	else
		site_undo(sites, mark);
	sites->call = PLAN_NONE;
}

static bool makes_syscalls(const struct code *code, struct piece *head)
{
	for_each_piece(piece, code, head) {
		if (piece->flags & PIECE_SYSCALL)
			return true;
	}
	return false;
}

/* Returns whether any system call of the function has got a probe. */
static bool place_listeners(struct sites *sites, struct piece *head)
{
	bool any = false;

	for_each_piece(piece, sites->code, head) {
		for (uint32_t i = piece->first; piece->flags & PIECE_SYSCALL && i < piece->padding;
		     i++) {
			if (code_syscall_interest(sites->code, i) != SYSCALL_HARMLESS)
				any |= persist(site_listen, sites, i, EFFORT_LOOPS);
		}
	}
	return any;
}

/* Returns the instruction whose probe found no room, or PLAN_NONE. It goes first next time. */
static uint32_t place_probes(struct sites *sites, struct piece *head, uint32_t hardest)
{
	struct code *code = sites->code;
	uint32_t entry = head->first + (code->insns[head->first].kind == INSN_ENDBR);

	plan_function(code->plan, head->function)->listens = place_listeners(sites, head);
	if (hardest != PLAN_NONE && hardest != entry && !place_exit(sites, hardest))
		return hardest;
	if (!persist(site_move, sites, entry, EFFORT_CALLS))
		return entry;
	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			if (code->insns[i].flags & INSN_EXIT && !place_exit(sites, i))
				return i;
		}
	}
	return PLAN_NONE;
}

static void place_imports(struct sites *sites, struct piece *head)
{
	for_each_piece(piece, sites->code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			if ((sites->code->insns[i].flags & (INSN_IMPORT | INSN_EXIT)) ==
			    INSN_IMPORT)
				place_import(sites, i);
		}
	}
}

static const char *place_function(struct sites *sites, struct piece *head)
{
	struct site_mark mark = site_mark(sites);
	uint32_t hardest = place_probes(sites, head, PLAN_NONE);

	if (hardest != PLAN_NONE && !(sites->code->insns[hardest].flags & INSN_ENTRY)) {
		site_undo(sites, mark);
		hardest = place_probes(sites, head, hardest);
	}
	if (hardest != PLAN_NONE)
		return sites->code->insns[hardest].flags & INSN_ENTRY
			       ? "there is no room for a jump at its entry"
			       : "there is no room for a jump at one of its exits";
	place_imports(sites, head);
	if (!code_order(sites->code, mark.changes))
		return "its edits depend on each other across two pages";
	return NULL;
}

static void lay_out_function(struct sites *sites, struct piece *head)
{
	struct plan_function *function = plan_function(sites->code->plan, head->function);
	struct site_mark mark = site_mark(sites);

	sites->head = head;
	function->refusal = place_function(sites, head);
	if (function->refusal) {
		function->listens = false;
		site_undo(sites, mark);
		return;
	}
	function->edits = (struct slice){ mark.changes, sites->code->changes->len - mark.changes };
	sites->settled[head->function] = true;
	site_commit(sites);
}

static bool can_patch(const struct code *code, const struct piece *head)
{
	return head->function != PLAN_NONE && !plan_function(code->plan, head->function)->refusal;
}

/* Whoever asks for probes has already made sure of this. */
static bool may_edit(const struct code *code)
{
	return code->probes ||
	       (!library_of(code->binary)->refusal && !integrity_is_checked(code->binary));
}

/* For code that has no probes of its own. */
static void lay_out_listeners(struct sites *sites, struct piece *head)
{
	struct plan_function function = { .listens = true };
	struct site_mark mark = site_mark(sites);
	struct code *code = sites->code;

	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++)
			code->insns[i].flags &= ~(INSN_ENTRY | INSN_EXIT | INSN_IMPORT);
	}
	sites->head = head;
	if (!place_listeners(sites, head) || !code_order(code, mark.changes)) {
		site_undo(sites, mark);
		return;
	}
	function.edits = (struct slice){ mark.changes, code->changes->len - mark.changes };
	g_array_append_val(code->plan->functions, function);
	site_commit(sites);
}

static void find_unheard(struct code *code, const struct piece *piece)
{
	for (uint32_t i = piece->first; piece->flags & PIECE_SYSCALL && i < piece->padding; i++) {
		if (!(code->insns[i].flags & INSN_WATCHED) &&
		    code_syscall_interest(code, i) == SYSCALL_MAY_CONFINE)
			code->plan->unheard = insn_address(code, &code->insns[i]);
	}
}

void code_lay_out(struct code *code)
{
	g_autoptr(GPtrArray) cramped = g_ptr_array_new();
	struct sites sites = { .code = code,
			       .bytes = g_new0(uint8_t, code->plan->size + EDIT_MAX_BYTES),
			       .undo = g_array_new(false, false, sizeof(uint64_t)),
			       .moved = g_array_new(false, false, sizeof(uint32_t)),
			       .call = PLAN_NONE,
			       .settled = g_new0(bool, code->plan->functions->len) };
	struct piece *end = code->pieces + code->nr_pieces;
	bool editable = may_edit(code);

	for (struct piece *piece = code->pieces; piece < end; piece++) {
		if (!can_patch(code, code_owner(code, piece)))
			continue;
		for (uint32_t i = piece->first; i < piece->end; i++) {
			if (code->insns[i].flags & INSN_DEAD)
				memset(sites.bytes + code->insns[i].at, BYTE_PADDING,
				       code->insns[i].length);
		}
	}
	for (struct piece *head = code->pieces; head < end; head++) {
		if (!can_patch(code, head))
			continue;
		lay_out_function(&sites, head);
		if (!can_patch(code, head))
			g_ptr_array_add(cramped, head);
	}

	/* Now that the others have what they need, these may borrow from their neighbours. */
	sites.roam = true;
	for (unsigned int i = 0; i < cramped->len; i++)
		lay_out_function(&sites, cramped->pdata[i]);
	for (struct piece *head = code->pieces; editable && head < end; head++) {
		if (code_owner(code, head) == head && !can_patch(code, head) &&
		    makes_syscalls(code, head))
			lay_out_listeners(&sites, head);
	}
	for (const struct piece *piece = code->pieces; piece < end; piece++)
		find_unheard(code, piece);

	g_free(sites.bytes);
	g_free(sites.settled);
	g_array_unref(sites.undo);
	g_array_unref(sites.moved);
}
