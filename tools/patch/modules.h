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
	bool fresh;
};

/* Zeroed memory is a list that has yet to be read. */
struct module_list {
	GArray *modules; /* in the order in which the linker searches them */
	uint64_t debug;	 /* the address of its struct r_debug */
};

/*
 * Returns whether @list changed. It does not while the linker is at work. Adds the modules that are
 * no longer there to @gone.
 */
bool modules_read(struct module_list *list, pid_t pid, int memory, GArray *gone);
void modules_clear(struct module_list *list);

static inline struct module *module_at(const struct module_list *list, unsigned int index)
{
	return &g_array_index(list->modules, struct module, index);
}

#endif
