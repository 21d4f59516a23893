/* SPDX-License-Identifier: MIT */
/* From registers and a copy of the stack to a chain of functions. */
#ifndef TOOLS_UNWIND_UNWIND_H
#define TOOLS_UNWIND_UNWIND_H

#include "tools/unwind/machine.h"
#include "tools/unwind/space.h"

/* Stacks that are deeper in either sense count as broken. */
#define UNWIND_FRAMES_MAX (1 << 20)
#define UNWIND_BYTES_MAX (64 << 20)

/* A frame is a function of the unwinder's names, or this plus an address in generated code. */
#define FRAME_GENERATED (1ULL << 63)

/**
 * struct thread_state - a thread at the moment of a sample
 * @stack:	may stop short at any size, since perf gives up at a page that was never touched
 * @fresh:	it is recent enough for what is missing to be read from the process
 */
struct thread_state {
	pid_t tid;
	struct registers registers;
	struct runtime_stack stack;
	bool fresh;
};

/**
 * struct chain - the result
 * @frames:	of uint64_t, innermost first
 * @whole:	it reaches the function that the thread began in
 * @completed:	its outer frames were read from the process after the sample
 * @generated:	some frame has FRAME_GENERATED
 * @leaf:	the function in a binary that was running, not an inlined one; or PROFILE_NONE
 * @leaf_address: where, in its file
 */
struct chain {
	GArray *frames;
	bool whole, completed, generated;
	uint32_t leaf;
	uint64_t leaf_address;
};

struct unwinder;

/* Functions are entered into @names, which must outlive the unwinder. */
struct unwinder *unwinder_new(struct profile *names);
void unwinder_free(struct unwinder *unwinder);

/* Appends to @chain->frames, and sets the rest of @chain. */
void unwind(struct unwinder *unwinder, struct space *space, const struct thread_state *state,
	    struct chain *chain);

#endif
