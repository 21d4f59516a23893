/* SPDX-License-Identifier: MIT */
/* The modules that a process has loaded, by its dynamic linker's own account. */
#ifndef TOOLS_PATCH_MODULES_H
#define TOOLS_PATCH_MODULES_H

#include "tools/symbols/maps.h"

/* @binary is NULL if its file cannot be opened. @fresh is set until the list next changes. */
struct module {
	struct binary *binary;
	const char *path;
	uint64_t bias;
	uint64_t dynamic, name; /* addresses in the process */
	unsigned int name_hash;
	bool fresh;
};

/**
 * struct module_list - zeroed memory is one that has yet to be read
 * @modules:	in the order in which the linker searches them
 * @debug:	the address of its struct r_debug
 * @at_rest:	the linker was not at work at the last look
 * @hidden:	at that look there were new modules, but the process's maps could not be read
 */
struct module_list {
	GArray *modules;
	uint64_t debug;
	bool at_rest, hidden;
};

/*
 * Returns whether @list changed. It does not while the linker is at work. Adds the modules that are
 * no longer there to @gone. @shown is NULL, or the text of the process's maps, which gets used up.
 */
bool modules_read(struct module_list *list, pid_t pid, int memory, char *shown, GArray *gone);

/*
 * Whether the linker is at rest, and has that module of @list loaded at this moment. If another has
 * taken its very place, the next modules_read() finds the one gone and the other new.
 */
bool modules_still_have(struct module_list *list, int memory, const struct binary *binary,
			uint64_t bias);

void modules_clear(struct module_list *list);

static inline struct module *module_at(const struct module_list *list, unsigned int index)
{
	return &g_array_index(list->modules, struct module, index);
}

#endif
