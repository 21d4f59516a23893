/* SPDX-License-Identifier: MIT */
/*
 * Runs x86-64 code forward on paper, to see what it does to the stack. Generated code has no unwind
 * tables for its prologues, epilogues and stubs, but its next few instructions say the same.
 */
#ifndef TOOLS_RUNTIME_EMULATE_H
#define TOOLS_RUNTIME_EMULATE_H

#include "tools/runtime/remote.h"

/* In DWARF's order. */
enum x86_register {
	X86_AX = 0,
	X86_BX = 3,
	X86_BP = 6,
	X86_SP = 7,
	X86_R13 = 13,
	X86_REGISTERS = 16
};

enum emulation_end {
	EMULATION_RETURNED, /* to a known address: the machine is now in the caller */
	EMULATION_CALLED,   /* it stands at a call */
	EMULATION_LEFT,	    /* it stands at a jump out of the code */
	EMULATION_JUMPED,   /* it stands at a jump whose target is not known */
	EMULATION_TIRED,    /* it ran out of steps */
	EMULATION_FAILED,
};

#define MACHINE_STORES 24

struct machine {
	uint64_t pc;
	uint64_t first_sp;
	uint64_t registers[X86_REGISTERS];
	uint32_t known; /* a bit for each register */
	const struct runtime_stack *stack;
	bool stop_at_release; /* be tired at a branch, or where a frame is being undone */
	struct {
		uint64_t address, value;
	} stores[MACHINE_STORES]; /* of known values, on top of the stack's copy */
	unsigned int nr_stores;
};

void machine_init(struct machine *machine, const struct runtime_frame *frame,
		  const struct runtime_stack *stack);

/*
 * Runs the code between @start and @end for @steps instructions, and as many again after each that
 * moves the stack pointer, so that it never stops half-way through a prologue or an epilogue.
 */
enum emulation_end machine_run(struct machine *machine, const struct remote *remote, uint64_t start,
			       uint64_t end, unsigned int steps);

bool machine_load(const struct machine *machine, uint64_t address, uint64_t *value);

/* The frame that the machine is in. */
struct runtime_frame machine_frame(const struct machine *machine);

/* The caller, if the return address is on top of the machine's stack. */
bool machine_caller_on_top(const struct machine *machine, struct runtime_frame *caller);

/* Whether the instruction that ends at @pc is a call. */
bool follows_call(const struct remote *remote, uint64_t pc);

#endif
