/* SPDX-License-Identifier: MIT */
/* The code of one process, as far as unwinding needs to know it. */
#ifndef TOOLS_UNWIND_SPACE_H
#define TOOLS_UNWIND_SPACE_H

#include "tools/jit/jit.h"
#include "tools/runtime/walker.h"
#include "tools/symbols/maps.h"

/**
 * struct space - lasts from a fork or an exec to the next exec
 * @methods:	the function of each struct runtime_method, plus one
 * @runs_v8:	1 or 0; -1 until someone asks
 */
struct space {
	pid_t pid;
	struct maps maps;
	struct jit *jit;
	struct runtime_walker *walker;
	GHashTable *methods;
	uint64_t *in_vain;
	int memory, runs_v8;
};

/* Empty, or with what @parent had when it forked. */
void space_init(struct space *space, pid_t pid, const struct space *parent);
void space_clear(struct space *space);

void space_map(struct space *space, const struct mapping *mapping);

/* Catches up with what /proc says is mapped. */
void space_refresh(struct space *space);

/* Generated code counts even if its memory was unmapped before anyone looked. */
bool space_has_code(const struct space *space, uint64_t address);

/* Reads code, from its file if it has one. */
bool space_read_code(const struct space *space, uint64_t address, void *bytes, size_t size);

bool space_runs_v8(struct space *space);

/* /proc/PID/mem, or -1. */
int space_memory(struct space *space);

/* A small cache of addresses: the one entry that @pc may be kept in. */
uint64_t *space_in_vain(struct space *space, uint64_t pc);

#endif
