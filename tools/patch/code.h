/* SPDX-License-Identifier: MIT */
/*
 * A binary's machine code, on its way to a plan. The stages, in order:
 *
 *	decode.c	cuts it into pieces and instructions
 *	imports.c	finds the stubs that lead to other modules
 *	thunks.c	sees through retpolines and their like
 *	pointers.c	finds the places that data and unwind tables lead to
 *	flow.c		joins pieces into functions, and follows their jumps
 *	returns.c	finds code that works with return addresses
 *	unknown.c	assumes the worst of what is still not understood
 *	exits.c		finds each function's entry and exits, or why it must be left alone
 *	layout.c	finds room for each probe, with the moves that site.c offers
 *	order.c		orders those edits, so that the program is sound after each
 *	gaps.c		lists the calls of imports that got no probe
 *	emit.c		writes the trampolines
 */
#ifndef TOOLS_PATCH_CODE_H
#define TOOLS_PATCH_CODE_H

#include <elfutils/libdw.h>
#include <string.h>

#include "tools/patch/libraries.h"
#include "tools/patch/plan.h"

enum insn_kind {
	INSN_PLAIN,
	INSN_NOP,
	INSN_BRANCH,
	INSN_JUMP,
	INSN_JUMP_INDIRECT,
	INSN_RETURN,
	/* Those from here on stay where they are, except for calls in need. */
	INSN_CALL,
	INSN_CALL_INDIRECT,
	INSN_ODD_BRANCH, /* loop, jrcxz and xbegin */
	INSN_ENDBR,
	INSN_SYSCALL,
	INSN_TRAP,
	INSN_BAD,
	INSN_UNREACHED, /* nothing known leads here, so it may be data */
};

enum insn_flag {
	INSN_FIRST = 1 << 0,	 /* of a piece */
	INSN_PINNED = 1 << 1,	 /* reached in a way that cannot be changed, other than a return */
	INSN_RETURN_TO = 1 << 2, /* follows a call, a system call or a trap */
	INSN_TAKEN = 1 << 3,	 /* a pointer or a jump table leads here */
	INSN_DEAD = 1 << 4,	 /* padding that never runs */
	INSN_IN_LOOP = 1 << 5,
	INSN_ENTRY = 1 << 6,
	INSN_EXIT = 1 << 7,
	INSN_MAY_STAY = 1 << 8, /* an exit whose destination may be in its own function */
	INSN_IMPORT = 1 << 9,	/* calls or jumps to an import */

	INSN_MOVED = 1 << 10,
	INSN_DOOR = 1 << 11,	  /* moved, and in its place is a way to its copy */
	INSN_CALL_DOOR = 1 << 12, /* that way is an EDIT_CALL */
	INSN_SHARED = 1 << 13,	  /* some branch relies on that door */
	INSN_AIMED = 1 << 14,	  /* a jump or call that stays, with a new destination */
	INSN_SHOWN = 1 << 15,	  /* a call of an import that gets probes */
	INSN_WRAPPED = 1 << 16,	  /* such a call, with no probe where it returns to */
	INSN_KEPT = 1 << 17,	  /* such a call, whose edits others rely on */
	INSN_LAST_CALL = 1 << 18, /* a call that never returns */
	/* It stays, and what leads there runs its probe: a system call, or a ret with no room. */
	INSN_WATCHED = 1 << 19,
};

/**
 * struct insn
 * @branches:	the first of its function's branches that lead here; each has the @next
 * @field:	where its distance from %rip or to its destination starts, or 0
 */
struct insn {
	uint32_t at;
	uint32_t branches, next;
	uint32_t flags : 20, length : 4, field : 4, kind : 4;
};

enum piece_flag {
	PIECE_RED_ZONE = 1 << 0,      /* uses memory below the stack pointer */
	PIECE_SETS_STACK = 1 << 1,    /* loads the stack pointer */
	PIECE_HAS_FRAME = 1 << 2,     /* sets %rbp from it */
	PIECE_INDIRECT = 1 << 3,      /* has an indirect jump */
	PIECE_UNSURE = 1 << 4,	      /* may not be code at all */
	PIECE_SYSCALL = 1 << 5,	      /* makes a system call */
	PIECE_CALLED = 1 << 6,	      /* is called directly */
	PIECE_CALLED_WITHIN = 1 << 7, /* the same, elsewhere than at its start */
	PIECE_FRAGMENT = 1 << 8,      /* is not entered as a function is */
	PIECE_STUB = 1 << 9,	      /* only passes control on, and is no function */
	PIECE_THUNK = 1 << 10,	      /* such a piece that stands for a ret or an indirect jump */
	PIECE_RETPOLINE = 1 << 11,    /* holds one */
	PIECE_USES_RETURN = 1 << 12,  /* it may work with its return address */

	/* These describe the whole function, in its first piece. */
	PIECE_HAS_TABLE = 1 << 13,
	PIECE_HAS_LABELS = 1 << 14, /* pointers or tables lead to its middle */
	PIECE_HAS_UNREACHED = 1 << 15,
	PIECE_NO_RETURN = 1 << 16,
	PIECE_OPEN_TABLE = 1 << 17, /* one of its jump tables leads out of it */
	PIECE_WATCHES = 1 << 18,    /* it may have a ret that is INSN_WATCHED */
};

/**
 * struct piece - a symbol's code with the padding after it, or what lies between symbols
 * @symbol:	NULL in the latter case
 * @first, @padding, @end: indexes of instructions
 * @owner:	the piece that starts its function, which may be itself
 * @next:	the next piece of that function
 * @function:	its index in the plan, for a piece that starts one
 */
struct piece {
	const struct symbol *symbol;
	uint32_t first, padding, end;
	struct slice references;
	uint32_t owner, next;
	uint32_t function;
	uint32_t flags;
	const char *refusal;
};

enum reference_kind {
	REFER_ADDRESS, /* lea */
	REFER_CONTENT, /* reads or writes something among the code */
	REFER_NUMBER,  /* a constant that may be an address, or its distance from the GOT */
};

struct reference {
	uint64_t address;
	enum reference_kind kind;
	uint32_t insn;
};

/* An edit, while its destination is still an instruction: a door of it, or where it branches. */
struct change {
	struct edit edit;
	uint32_t insn;
	uint32_t island; /* the change that a short jump leads to, or PLAN_NONE */
	uint32_t call;	 /* the call of an import that it was made for, or PLAN_NONE */
	bool is_door;
};

/**
 * struct code
 * @probes:	whether functions get probes; if not, only system calls are watched
 * @text:	the plan's, or a copy in which thunks.c has made instructions plain
 * @insns:	by address, and one more that starts no real piece
 * @starts:	a bit for each byte that starts an instruction
 * @ranks:	for each word of @starts, the instructions before it
 * @block_pieces: the piece of every so many instructions
 * @import_at:	maps the address of an import's slot or stub to its index plus 1
 * @door_of, @aim_of: for each instruction, the index of such a change, if its flags say it has one
 */
struct code {
	struct plan *plan;
	struct binary *binary;
	bool fixed_address, probes;
	uint8_t *text;
	struct insn *insns;
	uint32_t nr_insns;
	struct piece *pieces;
	uint32_t nr_pieces;
	uint64_t *starts;
	uint32_t *ranks, *block_pieces;
	GArray *references, *changes;
	uint32_t *door_of, *aim_of;
	GHashTable *import_at;
	Dwarf_CFI *cfi;
};

enum frame_state {
	FRAME_UNKNOWN,	 /* no unwind entry */
	FRAME_EMPTY,	 /* the return address is on top of the stack */
	FRAME_BUILT,	 /* it is not */
	FRAME_OUTERMOST, /* there is none */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument */
#define for_each_piece(piece, code, head) \
	for (struct piece *piece = (head); piece; piece = code_next_piece(code, piece))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct piece *code_next_piece(const struct code *code, const struct piece *piece)
{
	return piece->next == PLAN_NONE ? NULL : &code->pieces[piece->next];
}

static inline struct piece *code_owner(const struct code *code, const struct piece *piece)
{
	return &code->pieces[piece->owner];
}

static inline const uint8_t *insn_bytes(const struct code *code, const struct insn *insn)
{
	return code->text + insn->at;
}

static inline uint64_t insn_address(const struct code *code, const struct insn *insn)
{
	return code->plan->base + insn->at;
}

static inline bool insn_is_branch(const struct insn *insn)
{
	return insn->kind == INSN_BRANCH || insn->kind == INSN_JUMP ||
	       insn->kind == INSN_ODD_BRANCH;
}

static inline bool insn_is_call(const struct insn *insn)
{
	return insn->kind == INSN_CALL || insn->kind == INSN_CALL_INDIRECT;
}

static inline bool insn_is_short(const struct insn *insn)
{
	return insn->length - insn->field == 1;
}

static inline bool insn_goes_on(const struct insn *insn)
{
	return insn->kind != INSN_JUMP && insn->kind != INSN_JUMP_INDIRECT &&
	       insn->kind != INSN_RETURN && insn->kind != INSN_UNREACHED &&
	       !(insn->flags & (INSN_DEAD | INSN_LAST_CALL));
}

/* The file address that @insn's @field leads to. */
static inline uint64_t insn_target(const struct code *code, const struct insn *insn)
{
	const uint8_t *field = insn_bytes(code, insn) + insn->field;
	int32_t distance;

	if (insn_is_short(insn))
		distance = *field - (*field & 0x80) * 2;
	else
		memcpy(&distance, field, sizeof(distance));
	return insn_address(code, insn) + insn->length + distance;
}

static inline bool insn_is_push(const struct code *code, const struct insn *insn)
{
	const uint8_t *bytes = insn_bytes(code, insn);

	bytes += bytes[0] == 0x41;
	return (bytes[0] & 0xf8) == 0x50 || bytes[0] == 0x68 || bytes[0] == 0x6a ||
	       bytes[0] == 0x9c || (bytes[0] == 0xff && (bytes[1] & 0x38) == 0x30);
}

/* The ModRM byte of an indirect jump or call. */
static inline const uint8_t *insn_modrm(const struct code *code, const struct insn *insn)
{
	return (const uint8_t *)memchr(insn_bytes(code, insn), 0xff, insn->length) + 1;
}

static inline bool insn_reads_stack(const struct code *code, const struct insn *indirect)
{
	const uint8_t *modrm = insn_modrm(code, indirect);
	bool has_rex_b = modrm - 1 > insn_bytes(code, indirect) && (modrm[-2] & 0xf1) == 0x41;

	return *modrm < 0xc0 && (*modrm & 7) == 4 && (modrm[1] & 7) == 4 && !has_rex_b;
}

static inline struct change *code_change(const struct code *code, uint32_t index)
{
	return &g_array_index(code->changes, struct change, index);
}

/* decode.c */
void code_decode(struct code *code);
void code_forget(struct code *code);

/* The instruction that starts at file address @address, or PLAN_NONE. */
uint32_t code_find(const struct code *code, uint64_t address);

/* The piece that holds @address, or NULL. */
struct piece *code_piece_at(const struct code *code, uint64_t address);
struct piece *code_piece_of(const struct code *code, uint32_t insn);

#define POINTED_INTO "a pointer leads into its middle"

/* Keeps the first reason that is given. */
void piece_refuse(struct piece *piece, const char *reason);

/* unwind.c */
enum frame_state code_frame_state(const struct code *code, uint32_t insn);
void code_pin_landing_pads(struct code *code);

/* How much of the stack its function has taken when @insn runs; or UINT64_MAX. */
uint64_t code_frame_bytes(const struct code *code, uint32_t insn);

/* pointers.c */
void code_pin_pointers(struct code *code);
void code_pin_tables(struct code *code);

/* Whether @insn is pinned for a reason that is likely to be real. */
bool code_is_entered(const struct code *code, const struct insn *insn);

/* imports.c */
void code_find_imports(struct code *code, GHashTable *providers);

/* The import that @insn calls or jumps to, or PLAN_NONE. */
uint32_t code_import(const struct code *code, const struct insn *insn);

enum import_habit code_import_habit(const struct code *code, const struct insn *insn);

/* arguments.c: whether a wrapper may stand in for @insn, a call of or jump to an import. */
bool code_can_wrap(const struct code *code, const struct insn *insn);

/* thunks.c */
void code_find_thunks(struct code *code);

/* Whether @branch leads to a thunk that only returns. */
bool code_leads_to_return(const struct code *code, const struct insn *branch);

/* flow.c */
void code_join_pieces(struct code *code);
void code_follow_jumps(struct code *code);

/* The instruction of its own function that @branch leads to; or PLAN_NONE. */
uint32_t code_destination(const struct code *code, const struct insn *branch);

/* Whether @insn comes just after its function has taken its frame down. */
bool code_follows_epilogue(const struct code *code, uint32_t insn);

/* returns.c */
void code_find_return_tricks(struct code *code);

/* Whether @ret is a jump in disguise, to an address that its function has put on the stack. */
bool code_returns_elsewhere(const struct code *code, const struct insn *ret);

/* unknown.c */
void code_pin_unknown(struct code *code);

/* Makes INSN_UNREACHED of whatever has no known way to it in the function @head. */
void code_freeze_unreached(struct code *code, struct piece *head);

/* syscalls.c */
enum syscall_interest {
	SYSCALL_HARMLESS, /* or no system call at all */
	SYSCALL_SETS_HANDLER,
	SYSCALL_MAY_CONFINE,
};

enum syscall_interest code_syscall_interest(const struct code *code, uint32_t insn);

/* A quick test, which spares most libraries the decoding. */
bool plan_may_have_syscalls(const struct plan *plan);

/* exits.c */
void code_find_exits(struct code *code);

/* layout.c */
void code_lay_out(struct code *code);

/* Whether a probe for the import that was called runs at @insn. */
static inline bool insn_ends_import(const struct insn *insn)
{
	return insn->flags & INSN_RETURN_TO &&
	       (insn[-1].flags & (INSN_SHOWN | INSN_WRAPPED)) == INSN_SHOWN &&
	       insn->flags & INSN_DOOR && !(insn->flags & (INSN_PINNED | INSN_SHARED));
}

/*
 * order.c: settles the waves and imports of the changes from @first on, which are one function's.
 */
bool code_order(struct code *code, uint32_t first);

/* gaps.c */
void code_find_gaps(struct code *code);

/* emit.c */
void code_emit(struct code *code);

#endif
