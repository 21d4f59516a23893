/* SPDX-License-Identifier: MIT */
/* A running process's loaded objects, read from its memory, so that deleted files do not matter. */
#ifndef TOOLS_INJECT_TARGET_H
#define TOOLS_INJECT_TARGET_H

#include "tools/inject/inject.h"
#include "tools/util/memory.h"
#include "tools/util/proc.h"

/**
 * struct object - one loaded ELF file
 * @code_end:	the end of its code; the rest of that page is mapped and unused
 * @data_end:	the same for its variables
 */
struct object {
	uint64_t start, bias;
	uint64_t code_start, code_end, data_end;
	uint64_t symbols, strings, strings_bytes, hash;
	char soname[64];
};

struct target {
	pid_t pid;
	uint64_t image; /* proc_image(), from before @memory was opened */
	int memory;
	GArray *regions;
	GArray *objects;
	char *maps;
};

bool target_open(struct target *target, pid_t pid, GError **error);
void target_close(struct target *target);

/* Each gives NULL or 0 for what is not there. */
const struct region *target_region(const struct target *target, uint64_t address);
const struct object *target_object(const struct target *target, const char *soname);
const struct object *target_object_at(const struct target *target, uint64_t pc);
uint64_t target_symbol(const struct target *target, const struct object *object, const char *name);

#endif
