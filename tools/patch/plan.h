/* SPDX-License-Identifier: MIT */
/*
 * The plan for one binary: its trampolines, and the edits that lead its code through them. It is
 * the same wherever the binary is loaded. Places in the code are offsets from @base.
 */
#ifndef TOOLS_PATCH_PLAN_H
#define TOOLS_PATCH_PLAN_H

#include "lib/patch/area.h"
#include "tools/patch/libraries.h"

#define PLAN_NONE UINT32_MAX
#define EDIT_MAX_BYTES 15
#define EDIT_WAVES 8

enum edit_kind {
	EDIT_JUMP,   /* a jump to the area */
	EDIT_ISLAND, /* the same, for short jumps to land on; not where an instruction started */
	EDIT_CALL,   /* a call to the area, drawn out so that it ends where a real call did */
	EDIT_REL32,  /* the distance of a jump or call, now to the area */
	EDIT_SHORT,  /* a short jump to an island */
	EDIT_REL8,   /* the distance of a short jump, now to an island */
};

/**
 * struct edit - a few bytes to overwrite, all on one page
 * @to:		an offset in the area; for the short kinds, the island's place in the code
 * @import:	the only library function that it serves, or PLAN_NONE
 * @wave:	Edits are made wave by wave, and undone in reverse. If each page of a wave is
 *		written at once, the program is sound after every write.
 */
struct edit {
	uint32_t at;
	uint32_t to;
	uint32_t import;
	uint8_t length;
	uint8_t kind;
	uint8_t wave;
};

struct span {
	uint32_t start, end;
};

/* A run of entries in one of the plan's arrays. */
struct slice {
	uint32_t first, count;
};

/**
 * struct plan_function - a function with its fragments
 * @symbol:	NULL for an entry that only @listens: its code has no probes, and may have no name
 * @refusal:	why it must be left alone, as in "holds data"; or NULL
 * @tails:	the functions that it may end by jumping to
 * @imports:	the library functions that it calls
 * @fakes_call:	a trampoline pushes a return address by hand, which a shadow stack forbids
 * @listens:	it makes a system call that libpercall must hear of, so its edits must always be in
 */
struct plan_function {
	const struct symbol *symbol;
	const char *refusal;
	struct slice spans, edits, tails, imports;
	bool fakes_call, listens;
};

/* A function of a library that gets no probes. Its calls are measured in the caller. */
struct plan_import {
	const char *linkage;
	const char *module;
	uint64_t slot; /* in the global offset table */
	uint64_t stub; /* the way there, if a jump through the slot will not do; or 0 */
	enum import_habit habit;
	uint32_t site; /* the offset of its struct percall_site in the area; 0 if never called */
};

/**
 * struct plan_gap - code that calls library functions with no probe to count that
 * @symbol:	may be NULL
 * @callers:	functions with probes, of which one must run for this code to; perhaps its own. If
 *		there is none, or PLAN_NONE is among them, it may run with no sign of that.
 */
struct plan_gap {
	const struct symbol *symbol;
	struct slice imports, callers;
};

/* A thread that is about to run the code at @at must go on at offset @to of the area. */
struct detour {
	uint32_t at, to;
};

enum relocation_kind {
	RELOCATE_DISTANCE, /* 32 bits, to the module: holds for an area that is at @base */
	RELOCATE_MODULE,   /* 64 bits: a file address */
	RELOCATE_AREA,	   /* 64 bits: an offset in the area */
};

struct relocation {
	uint32_t at;
	uint32_t kind;
};

/**
 * struct plan
 * @start, @end: the file addresses of all that the binary loads
 * @text:	the original @size bytes from @base, which starts a page
 * @functions:	struct plan_function, by address; and then those with no symbol
 * @links:	the indexes that their @tails and @imports list, and those of the @gaps
 * @edited:	a bit for each byte of @text that some edit covers
 * @detours:	by address, for the instructions that edits make unusable
 * @islands:	struct detour too, for the instructions that only exist while edits do
 * @area:	what an area holds, from offset 0 to the rows
 * @unheard:	the file address of a system call that may set a seccomp filter, and that has no
 * room for a probe; or 0
 * @rows:	struct patch_row, whose origins are places in the code, plus 1
 */
struct plan {
	struct binary *binary;
	uint64_t start, end;
	uint64_t base;
	uint32_t size;
	uint8_t *text, *edited;
	GArray *functions, *spans, *edits, *links, *imports, *gaps, *detours, *islands;
	GArray *area, *relocations, *rows;
	uint64_t identity, unheard;
};

/* @providers maps the names of the functions to treat as imports to the paths of their modules. */
struct plan *plan_make(struct binary *binary, GHashTable *providers, GError **error);

/* For a module that gets no probes, a plan that only listens to its system calls; or NULL. */
struct plan *plan_syscall_hooks(struct binary *binary);

/*
 * The plans that have the loader tell of new modules, show trampolines to libgcc, and have libc
 * tell of the system calls in lib/patch/syscalls.h; or NULL.
 */
struct plan *plan_loader_hook(struct binary *loader);
struct plan *plan_unwinder_hook(struct binary *libgcc);
struct plan *plan_libc_hook(struct binary *libc);

void plan_free(struct plan *plan);

static inline struct plan_function *plan_function(const struct plan *plan, uint32_t index)
{
	return &g_array_index(plan->functions, struct plan_function, index);
}

static inline struct plan_gap *plan_gap(const struct plan *plan, uint32_t index)
{
	return &g_array_index(plan->gaps, struct plan_gap, index);
}

static inline uint32_t plan_link(const struct plan *plan, struct slice slice, uint32_t index)
{
	return g_array_index(plan->links, uint32_t, slice.first + index);
}

/* The index of the function that starts at file address @address, or PLAN_NONE. */
uint32_t plan_find_function(const struct plan *plan, uint64_t address);

/* The rest take @distance, the address of the area less the module's bias. */

/* All that an area at @address holds from PATCH_CODE_START on; NULL if that is out of reach. */
GBytes *plan_area(const struct plan *plan, uint64_t address, int64_t distance);

void plan_edit_bytes(const struct plan *plan, const struct edit *edit, int64_t distance,
		     uint8_t bytes[EDIT_MAX_BYTES]);

#endif
