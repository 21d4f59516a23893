/* SPDX-License-Identifier: MIT */
/*
 * What stubs_x86_64.S lays down. A signal may come at any instruction of it, so interrupt_x86_64.c
 * knows them all.
 *
 * A stub stands between a trampoline and the C function of a probe, and keeps the flags for it.
 * Each has a slot of STUB_BYTES, and the same instructions at the same offsets:
 */
#ifndef LIB_PATCH_STUBS_H
#define LIB_PATCH_STUBS_H

#define STUB_BYTES 64
#define STUB_CALLED 5 /* where a trampoline calls it; PATCH_EXIT is jumped to at 0 */
#define STUB_BODY 9   /* touches the lowest word that the probe will use */
#define STUB_PUSH 14  /* push %rax; lahf; seto %al */
#define STUB_CALL 19
#define STUB_BACK 24 /* add $0x7f, %al, which brings back the overflow flag */
#define STUB_SAHF 26
#define STUB_POP 27
#define STUB_RETURN 28	  /* ret $n; for PATCH_EXIT, steps back over the red zone and returns */
#define STUB_HAND_OVER 48 /* in place of STUB_BACK, calls the signal that waits for the probe */

/* With the red zone, two arguments and the return address, this makes 256 bytes. */
#define STUB_DEPTH 104

/* The slots are in the order of enum patch_probe, and these have one. */
#define STUB_COUNT 11

/* Each word of a copy of stack arguments is pushed by an instruction of this length. */
#define WRAP_PUSH_BYTES 7

#ifndef __ASSEMBLER__

#include "lib/patch/area.h"

#pragma GCC visibility push(hidden)

extern const uint8_t percall_patch_stubs[STUB_COUNT][STUB_BYTES];

/**
 * struct patch_wrapper - the code of PATCH_WRAP or PATCH_WRAP_COPY
 * @start:	from here to @lowered, the stack pointer is the program's
 * @lowered:	it is below the red zone. From here on, @words are pushed one by one.
 * @back:	the library function has returned
 * @raised:	the stack pointer is the program's again, until @end
 */
struct patch_wrapper {
	uintptr_t start, lowered, back, raised, end;
	uint64_t words;
};

extern const struct patch_wrapper percall_patch_wrappers[2];

/* The C functions that stubs call. */
extern const char __start_percall_patch_probes[], __stop_percall_patch_probes[];

#pragma GCC visibility pop

static inline uintptr_t stub_entry(enum patch_probe probe)
{
	return (uintptr_t)percall_patch_stubs[probe] + (probe == PATCH_EXIT ? 0 : STUB_CALLED);
}

#endif
#endif
