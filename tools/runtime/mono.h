/* SPDX-License-Identifier: MIT */
/* Mono's frames, from the agent's log of compiled code and from each method's own prologue. */
#ifndef TOOLS_RUNTIME_MONO_H
#define TOOLS_RUNTIME_MONO_H

#include "tools/runtime/remote.h"

struct mono;

/* @log is the address of the agent's struct code_log. */
struct mono *mono_new(const struct remote *agent, uint64_t log, GHashTable *method_table);
void mono_free(struct mono *mono);

/* Tells of the code of a precompiled assembly, which has methods that the agent never hears of. */
void mono_add_image(struct mono *mono, const struct remote *image, uint64_t start, uint64_t end);

enum runtime_step mono_step(struct mono *mono, struct runtime_frame *frame,
			    const struct runtime_stack *stack, struct runtime_methods *methods);

#endif
