/* SPDX-License-Identifier: MIT */
/* One row of a binary's unwind table, in a form that is quick to apply to many samples. */
#ifndef TOOLS_UNWIND_CFI_H
#define TOOLS_UNWIND_CFI_H

#include "tools/runtime/walker.h"
#include "tools/symbols/symbols.h"
#include "tools/unwind/machine.h"

struct cfi_rule;

enum cfi_result {
	CFI_STEPPED,
	CFI_STEPPED_SIGNAL, /* the caller was interrupted, so its pc is no return address */
	CFI_ROOT,
	CFI_FAILED,
};

/*
 * The rule at a file address, from .eh_frame or .debug_frame, for the caller to g_free(); or NULL.
 */
struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t address);

/* Whether @rule finds the frame through the frame pointer. */
bool cfi_uses_frame_pointer(const struct cfi_rule *rule);

/* Turns @registers into the caller's, if it can. *@slot is where the return address was, or 0. */
enum cfi_result cfi_step(const struct cfi_rule *rule, const struct runtime_stack *stack,
			 struct registers *registers, uint64_t *slot);

#endif
