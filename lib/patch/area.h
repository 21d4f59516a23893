/* SPDX-License-Identifier: MIT */
/*
 * An area holds one module's trampolines, within reach of its 32-bit jumps. The process maps it
 * and fills in the header; the tool writes the code and the rows. It is never unmapped, since some
 * thread may always be inside.
 */
#ifndef LIB_PATCH_AREA_H
#define LIB_PATCH_AREA_H

#include <stdint.h>

#define PATCH_PAGE 4096U
#define PATCH_CODE_START PATCH_PAGE
#define PATCH_MAX_CODE (1U << 26)
#define PATCH_RED_ZONE 128

/*
 * An area starts with the addresses of these, in this order. Unless it says otherwise, each keeps
 * every register but the flags, and is called just after a "push %rdi" at the top of a frame.
 */
enum patch_probe {
	PATCH_ENTER,	   /* %rdi: the function */
	PATCH_EXIT,	   /* jumped to in place of a ret */
	PATCH_TAIL,	   /* %rdi: where the function is about to jump */
	PATCH_JUMP,	   /* the same, with the destination pushed in place of %rdi */
	PATCH_IMPORT,	   /* %rdi: the struct percall_site of a library function */
	PATCH_TAIL_IMPORT, /* the same, for a jump to it */
	PATCH_RETURNED,	   /* called where a library function returns to, with nothing pushed */
	PATCH_WRAP,	   /* jumped to: calls %r11, and ends as PATCH_EXIT does */
	PATCH_WRAP_COPY,   /* the same for a function that may take arguments on the stack */
	PATCH_CAREFUL,	   /* see struct patch_careful */
	PATCH_LOADED,	   /* jumped to from the loader's notice to debuggers */
	PATCH_FIND_FDE,	   /* stands in for _Unwind_Find_FDE(), which is its third argument */
	PATCH_PRCTL,	   /* called with that function's arguments, and keeps only those */
	PATCH_SYSCALL,	   /* the same */
	PATCH_PROBES
};

/**
 * struct patch_careful - a probe that keeps the flags and the red zone too
 * @probe:	PATCH_ENTER, PATCH_EXIT or PATCH_JUMP
 * @own:	@nr_own pairs of start and end. A jump to there does not leave the function.
 *
 * The trampoline steps over the red zone, and pushes the probe's argument and the address of this.
 */
struct patch_careful {
	uint32_t probe;
	uint32_t nr_own;
	uint64_t own[];
};

/**
 * struct patch_row - what a stretch of trampoline stands for. Rows are sorted, and follow the code.
 * @place:	its offset in the area, shifted left by PATCH_ROW_SHIFT; PATCH_ROW_PROBE unless it
 *		is the program's own instruction; and the words that it has pushed
 * @origin:	the instruction of the module that is to run next, as a distance from the area. If
 *		0, the last of the pushed words is a return address.
 */
struct patch_row {
	uint32_t place;
	int32_t origin;
};

#define PATCH_ROW_SHIFT 6
#define PATCH_ROW_PROBE 0x20
#define PATCH_ROW_WORDS 0x1f

/**
 * struct patch_order - the area that a module needs
 * @identity:	a hash of what will be written there; an area is used again if all fields match
 * @code_end:	the offset of the rows
 */
struct patch_order {
	uint64_t identity;
	uint64_t module_start, module_end;
	uint64_t code_end;
	uint64_t nr_rows;
};

/* The first page of an area. Read-only once it is on the list. */
struct patch_area {
	void (*probes[PATCH_PROBES])(void);
	const struct patch_area *next;
	struct patch_order order;
	const void *fde;
	uint64_t image[]; /* an ELF file that tells debuggers how to unwind through the code */
};

/* The newest first. */
extern const struct patch_area *percall_patch_areas;

/* Returns the address of the area for a struct patch_order's fields, or 0 if there is no room. */
uintptr_t percall_patch_reserve(uint64_t identity, uint64_t module_start, uint64_t module_end,
				uint64_t code_end, uint64_t nr_rows);

/*
 * Has the tool patch the modules that are new. The first PERCALL_LINK_PATCH request is empty. While
 * the answer is a struct patch_order, another follows with the 64-bit address of the area.
 */
void percall_patch_modules(void);

/* The program's own instruction that @pc in a trampoline is a copy of; or 0. Signal-safe. */
uintptr_t percall_patch_origin(uintptr_t pc);

#endif
