/* SPDX-License-Identifier: MIT */
/*
 * Moving instructions to a trampoline, with every way to them kept open.
 *
 * Control that arrives in a way that cannot be changed needs a door at that very address: a jump,
 * a short jump to an island nearby, or a call that ends where a real one did. A branch can also be
 * aimed somewhere else, or be moved itself. Each function here either succeeds, and leaves a sound
 * program, or changes nothing.
 */
#ifndef TOOLS_PATCH_SITE_H
#define TOOLS_PATCH_SITE_H

#include "tools/patch/code.h"

/* What may be done, in order of what it costs the program. */
enum effort {
	EFFORT_JUMPS,
	EFFORT_ISLANDS,
	EFFORT_EVICTIONS, /* move other instructions, to make room for an island */
	EFFORT_LOOPS,	  /* slow down loops, and move branches */
	EFFORT_CALLS,	  /* move calls, whose returns will then be mispredicted */
};

enum byte_state {
	BYTE_IN_USE,
	BYTE_PADDING,
	BYTE_SPARE, /* of an instruction that has moved */
	BYTE_CLAIMED,
};

/**
 * struct sites
 * @head:	the function at hand
 * @call:	the call of an import that is being worked on, or PLAN_NONE
 * @roam:	islands may lie in the functions that are @settled, or after them
 */
struct sites {
	struct code *code;
	uint8_t *bytes;
	GArray *undo, *moved;
	struct piece *head;
	uint32_t call;
	unsigned int depth;
	bool roam;
	bool *settled;
};

struct site_mark {
	unsigned int undo, moved, changes;
};

struct site_mark site_mark(const struct sites *sites);
void site_undo(struct sites *sites, struct site_mark mark);

/* Makes everything so far final. */
void site_commit(struct sites *sites);

void site_flag(struct sites *sites, uint32_t insn, unsigned int flags);

/* Gets @insn moved. */
bool site_move(struct sites *sites, uint32_t insn, enum effort effort);

/* Lets the ret @insn move without a door. Every indirect jump of its function must move too. */
void site_watch(struct sites *sites, uint32_t insn);

/* Gets every way to the system call @insn, which stays, to lead through the area. */
bool site_listen(struct sites *sites, uint32_t insn, enum effort effort);

/* Gets a branch or call to lead into the area, whether it stays or moves. */
bool site_aim(struct sites *sites, uint32_t insn, enum effort effort);

#endif
