/* SPDX-License-Identifier: MIT */
/* The memory of a sampled process: what it holds now, and what its stack held at the sample. */
#ifndef TOOLS_RUNTIME_REMOTE_H
#define TOOLS_RUNTIME_REMOTE_H

#include "tools/runtime/walker.h"

struct binary;

/* A library of the process, and the way into its memory. */
struct remote {
	int memory; /* /proc/PID/mem, which stays with the image: an exec or a reused pid is safe */
	struct binary *binary;
	uint64_t bias;
};

bool remote_read(const struct remote *remote, uint64_t address, void *to, size_t size);

/* A copy of @size bytes, or NULL if they cannot be read or are more than any table could hold. */
void *remote_copy(const struct remote *remote, uint64_t address, int64_t size);

/* The unsigned integer of @size bytes at @address, or 0 if it cannot be read. */
uint64_t remote_number(const struct remote *remote, uint64_t address, size_t size);

/* The run-time address of one of the library's symbols, or 0. */
uint64_t remote_symbol(const struct remote *remote, const char *name);

/* The string constant of the library at @address, or NULL. It lives as long as the tool. */
const char *remote_literal(const struct remote *remote, uint64_t address);

static inline uint64_t remote_word(const struct remote *remote, uint64_t address)
{
	return remote_number(remote, address, sizeof(uint64_t));
}

/* The caller of a frame whose return address is at @slot, and that has left it @fp. */
static inline bool caller_at(const struct runtime_stack *stack, uint64_t slot, uint64_t fp,
			     struct runtime_frame *caller)
{
	*caller = (struct runtime_frame){ .sp = slot + 8, .fp = fp };
	return stack_read(stack, slot, &caller->pc);
}

/* The caller of a frame that has saved the frame pointer at @link, under its return address. */
static inline bool caller_by_link(const struct runtime_stack *stack, uint64_t link,
				  struct runtime_frame *caller)
{
	uint64_t fp;

	return stack_read(stack, link, &fp) && caller_at(stack, link + 8, fp, caller);
}

#endif
