/* SPDX-License-Identifier: MIT */
#ifndef LIB_PROBE_PROBE_H
#define LIB_PROBE_PROBE_H

#include "lib/record/own_stack.h"
#include "lib/record/record.h"

/* Each probe starts a cache line, which is worth a cycle or two. */
#define PROBE RECORD_PROBE __attribute__((aligned(64), noinline, no_instrument_function))

/* In a probe: the stack pointer of the code that called it, and where in that code it was. */
#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())
#define CALLER_PC ((uintptr_t)__builtin_return_address(0))

#endif
