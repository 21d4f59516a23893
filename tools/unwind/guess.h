/* SPDX-License-Identifier: MIT */
/* Steps through code that has no unwind table: generated code and handwritten assembly. */
#ifndef TOOLS_UNWIND_GUESS_H
#define TOOLS_UNWIND_GUESS_H

#include "tools/unwind/cfi.h"
#include "tools/unwind/space.h"

/**
 * struct cursor - a place in a walk up the stack
 * @interrupted: the pc is the next instruction to run, and not a return address
 * @slot:	where the pc was read from, or 0
 */
struct cursor {
	struct space *space;
	struct runtime_stack stack;
	struct registers registers;
	bool interrupted;
	uint64_t slot;
};

/* Each moves @cursor to the caller, or returns false and leaves it alone. */
bool step_by_frame_pointer(struct cursor *cursor);

/* The code at the pc runs from @start for @size bytes; @size is 0 if that is unknown. */
bool step_by_guess(struct cursor *cursor, uint64_t start, uint64_t size);

/*
 * Finds the frame pointer of the function at @start, for a sample that came without one. Such are
 * those of blocked threads, of which the kernel tells only the pc and the stack pointer.
 */
bool recover_frame_pointer(struct cursor *cursor, uint64_t start, uint64_t size);

#endif
