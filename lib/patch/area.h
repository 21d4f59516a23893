/* SPDX-License-Identifier: MIT */
/*
 * An area holds one module's trampolines, within reach of its 32-bit jumps. The process maps it
 * and fills in the header; the tool writes the code and the rows. It is never unmapped, since some
 * thread may always be inside.
 */
#ifndef LIB_PATCH_AREA_H
#define LIB_PATCH_AREA_H

#define PATCH_PAGE 4096U
#define PATCH_CODE_START PATCH_PAGE
#define PATCH_MAX_CODE (1U << 26)
#define PATCH_RED_ZONE 128
#define PATCH_COPIED_WORDS 14
#define PATCH_WRAP_BYTES 13 /* mov slot(%rip), %r11; jmp *probe(%rip) */

#ifndef __ASSEMBLER__

#include <stdint.h>

/*
 * An area starts with the addresses of these, in this order. Most are called like this:
 *
 *	lea	-128(%rsp), %rsp	steps over the red zone
 *	push	ARGUMENT		once or twice
 *	call	*probe(%rip)		which takes all that off the stack again
 *
 * They keep every register and the flags. So does the trampoline, which is why the program's own
 * state is known at each of its instructions. An address that is known beforehand is pushed as its
 * distance from the end of the call. The comments below say what is pushed.
 */
enum patch_probe {
	PATCH_ENTER,	    /* the function */
	PATCH_EXIT,	    /* jumped to in place of a ret, with nothing pushed */
	PATCH_TAIL,	    /* where the function is about to jump */
	PATCH_JUMP,	    /* the same for an indirect jump, as a whole address */
	PATCH_JUMP_OR_STAY, /* the destination, and the function's struct patch_bounds */
	PATCH_JUMP_TO_RET,  /* the destination, and a ret with no probe: ends the call if they are
			       the same */
	PATCH_IMPORT,	    /* the struct percall_site of a library function */
	PATCH_TAIL_IMPORT,  /* the same, for a jump to it */
	PATCH_RETURNED,	    /* 0: a library function has returned to here */
	PATCH_SYSCALL,	    /* an enum patch_caller; skips a jump if it has made the call itself */
	PATCH_ARGUMENTS,    /* 0: skips PATCH_WRAP_BYTES if the stack ends too soon for a copy
			     */
	PATCH_WRAP,	    /* jumped to: calls %r11, and ends as PATCH_EXIT does */
	PATCH_WRAP_COPY,    /* the same, with a copy of PATCH_COPIED_WORDS of stack arguments */
	PATCH_LOADED,	    /* jumped to from the loader's notice to debuggers */
	PATCH_FIND_FDE,	    /* stands in for _Unwind_Find_FDE(), which is its third argument */
	PATCH_PROBES
};

/* Who makes a system call. Only libc's sigaction() is sure to pass pointers that can be read. */
enum patch_caller {
	PATCH_BY_ANY,
	PATCH_BY_SIGACTION
};

/* The code of one function. A jump to there does not leave it. */
struct patch_bounds {
	uint64_t count;
	struct {
		uint64_t start, end;
	} parts[];
};

/**
 * struct patch_row - what a stretch of trampoline stands for. Rows are sorted, and follow the code.
 * @place:	its offset in the area, shifted left by PATCH_ROW_SHIFT; the flags below; and the
 * words that it has put on the stack: up to 3 in bits 0 and 1, and the red zone's 16 in bit 4
 * @origin:	the instruction of the module that is to run next, as a distance from the area. If
 *		0, the last of the pushed words is a return address.
 */
struct patch_row {
	uint32_t place;
	int32_t origin;
};

#define PATCH_ROW_SHIFT 6
#define PATCH_ROW_PROBE 0x20 /* not the program's own instruction */
#define PATCH_ROW_MOVED 0x04 /* the copy of an instruction that cannot run at its own address */
#define PATCH_ROW_WORDS 0x13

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
	uintptr_t probes[PATCH_PROBES];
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

/* Has the tool patch the modules that are new; see requests.h. */
void percall_patch_modules(void);

/* The program's own instruction that @pc in a trampoline is a copy of; or 0. Signal-safe. */
uintptr_t percall_patch_origin(uintptr_t pc);

enum patch_signals {
	PATCH_SIGNALS_OFF,
	PATCH_SIGNALS_EARLY, /* on, though libc has yet to get its PATCH_SYSCALL probes */
	PATCH_SIGNALS_ON     /* on if it has them, and else off */
};

/*
 * Starts or stops standing between the kernel and the program's signal handlers, which then see
 * neither trampolines nor probes.
 */
void percall_patch_signals(enum patch_signals state);

#endif

#endif
