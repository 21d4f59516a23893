/* SPDX-License-Identifier: MIT */
/*
 * Steps through the frames of managed code in a sampled stack. It all runs in the tool, on a copy
 * of the stack and on what it reads from the runtime's tables, so it can neither crash nor hang
 * the program. The tables are read live: hand samples over soon after they were taken.
 */
#ifndef TOOLS_RUNTIME_WALKER_H
#define TOOLS_RUNTIME_WALKER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include "tools/runtime/thread_names.h"

/* Lives as long as its walker, and equal methods have equal addresses. */
struct runtime_method {
	const char *name;
	const char *signature; /* or NULL */
	const char *module;
	const char *file; /* or NULL */
	unsigned int line;
};

struct runtime_stack {
	uint64_t base; /* the address that bytes[0] was copied from */
	size_t size;
	const uint8_t *bytes;
};

static inline bool stack_read(const struct runtime_stack *stack, uint64_t address, uint64_t *value)
{
	uint64_t at = address - stack->base;

	if (at >= stack->size || stack->size - at < sizeof(*value))
		return false;
	memcpy(value, stack->bytes + at, sizeof(*value));
	return true;
}

struct runtime_frame {
	uint64_t pc, sp, fp;
	bool interrupted;	   /* pc is the next instruction to run, not a return address */
	const uint64_t *registers; /* the 16 general ones in DWARF order, or NULL */
};

#define RUNTIME_MAX_METHODS 64

/* The methods of one machine frame, innermost first: all but the last are inlined. May be none. */
struct runtime_methods {
	unsigned int count;
	const struct runtime_method *at[RUNTIME_MAX_METHODS];
};

enum runtime_step {
	RUNTIME_NOT_MINE, /* not managed code; nothing was changed */
	RUNTIME_STEPPED,  /* the methods are filled in, and the frame is now their caller's */
	RUNTIME_LOST,	  /* the methods are filled in, but their caller cannot be found */
};

struct runtime_walker;

/* One for each process image: make a new one after exec. Cheap, and never fails. */
struct runtime_walker *runtime_walker_new(pid_t pid);
void runtime_walker_free(struct runtime_walker *walker);

/* Call for each executable mapping of a file, with @path as the process sees it. */
void runtime_walker_mapped(struct runtime_walker *walker, const char *path, uint64_t start,
			   uint64_t end, uint64_t file_offset);

/* Whether a known runtime was mapped. Its stacks are deep: copy as much of them as possible. */
bool runtime_walker_active(const struct runtime_walker *walker);

/* Call for each frame, before any other way of unwinding it. */
enum runtime_step runtime_walker_step(struct runtime_walker *walker, struct runtime_frame *frame,
				      const struct runtime_stack *stack,
				      struct runtime_methods *methods);

/* Tells @visit the names of a JVM's threads, as far as they can be read now. */
void runtime_walker_threads(struct runtime_walker *walker, thread_visitor *visit, void *data);

/* A sentence for the profile's notes that says why managed frames are missing, or NULL. */
const char *runtime_walker_note(const struct runtime_walker *walker);

#endif
