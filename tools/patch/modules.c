// SPDX-License-Identifier: MIT
#include "tools/patch/modules.h"

#include <link.h>

#include "tools/patch/libraries.h"
#include "tools/util/memory.h"
#include "tools/util/proc.h"

#define MAX_MODULES 65536
#define MAX_NAMESPACES 16

static uint64_t find_debug(const struct maps *maps)
{
	for (size_t i = 0; i < maps->count; i++) {
		struct binary *binary = maps->mappings[i].binary;
		uint64_t address;

		if (!binary || library_of(binary)->role != ROLE_LOADER)
			continue;
		address = binary_lookup(binary, "_r_debug");
		return address ? maps->mappings[i].bias + address : 0;
	}
	return 0;
}

/* Since version 2, each namespace of dlmopen() has an r_debug, with a pointer to the next. */
static bool read_chain(GArray *modules, int memory, uint64_t address)
{
	for (int space = 0; address && space < MAX_NAMESPACES; space++) {
		struct link_map map;
		struct r_debug debug;

		if (!memory_read(memory, address, &debug, sizeof(debug)) ||
		    debug.r_state != RT_CONSISTENT)
			return false;
		for (map.l_next = debug.r_map; map.l_next;) {
			struct module module = {};

			if (modules->len == MAX_MODULES ||
			    !memory_read(memory, (uintptr_t)map.l_next, &map, sizeof(map)))
				return false;
			module.bias = map.l_addr;
			module.dynamic = (uintptr_t)map.l_ld;
			module.name = (uintptr_t)map.l_name;
			g_array_append_val(modules, module);
		}
		if (debug.r_version < 2 ||
		    !memory_read(memory, address + sizeof(debug), &address, sizeof(address)))
			break;
	}
	return true;
}

/* Code lies just below its module's dynamic section. What is mapped by hand is not a module. */
static const struct mapping *code_of(struct module *module, const struct maps *maps)
{
	for (size_t i = maps->count; i--;) {
		const struct mapping *mapping = &maps->mappings[i];

		if (mapping->start > module->dynamic || mapping->start < module->bias)
			continue;
		if (mapping->binary && mapping->bias == module->bias)
			return mapping;
		if (!mapping->binary && mapping->path[0] == '/')
			module->path = mapping->path;
	}
	return NULL;
}

/* Profiles know a library by the name that it was loaded by, which is most often a link. */
static void identify(struct module *module, const struct maps *maps, pid_t pid, int memory)
{
	const struct mapping *mapping = code_of(module, maps);
	g_autofree char *path = NULL, *link = NULL, *folder = NULL;
	char name[PATH_MAX];

	if (!mapping)
		return;
	memory_read_string(memory, module->name, name, sizeof(name));
	module->name_hash = g_str_hash(name);
	if (*name && *name != '/') {
		link = g_strdup_printf("/proc/%d/cwd", pid);
		folder = g_file_read_link(link, NULL);
	}
	/* A library with no build id is told by its path alone, so that must be spelled as there.
	 */
	path = folder || *name == '/' ? g_canonicalize_filename(name, folder) : NULL;
	if (path && mapping->inode && strcmp(path, mapping->path) != 0)
		module->binary = binary_open_in(pid, path, mapping->inode, NULL);
	module->binary = module->binary ?: mapping->binary;
}

static bool same_module(const struct module *a, const struct module *b)
{
	return a->bias == b->bias && a->dynamic == b->dynamic && a->name == b->name;
}

/* The linker keeps the order of those that stay. Returns whether any is new. */
static bool carry_over(GArray *modules, const GArray *before, GArray *gone)
{
	unsigned int next = 0, count = before ? before->len : 0;
	const struct module *old = count ? (const struct module *)before->data : NULL;
	bool any = false;

	for (unsigned int i = 0; i < modules->len; i++) {
		struct module *module = &g_array_index(modules, struct module, i);
		unsigned int at = next;

		while (at < count && !same_module(module, &old[at]))
			at++;
		if (at < count) {
			g_array_append_vals(gone, old + next, at - next);
			*module = old[at];
			next = at + 1;
		}
		module->fresh = at == count;
		any |= module->fresh;
	}
	if (next < count)
		g_array_append_vals(gone, old + next, count - next);
	return any;
}

static bool read_fresh_maps(const GArray *modules, struct maps *maps, pid_t pid)
{
	uint64_t low = UINT64_MAX, high = 0;

	for (unsigned int i = 0; i < modules->len; i++) {
		const struct module *module = &g_array_index(modules, struct module, i);

		if (module->fresh) {
			low = MIN(low, module->bias);
			high = MAX(high, module->dynamic);
		}
	}
	return maps_read_between(maps, pid, low, high);
}

static void add_shown_maps(struct maps *maps, pid_t pid, char *text)
{
	struct region region;

	while (proc_next_region(&text, &region))
		if (region.executable)
			maps_add(maps, pid,
				 &(struct mapping){ .start = region.start,
						    .end = region.end,
						    .offset = region.offset,
						    .inode = region.inode,
						    .path = region.path });
}

bool modules_read(struct module_list *list, pid_t pid, int memory, char *shown, GArray *gone)
{
	g_autoptr(GArray) modules = g_array_new(false, false, sizeof(struct module));
	pid_t thread = proc_live_thread(pid);
	struct maps maps = {};
	bool changed = false;

	add_shown_maps(&maps, thread, shown);
	if (!list->debug && (maps.count || maps_read(&maps, thread)))
		list->debug = find_debug(&maps);
	list->hidden = !list->debug && !maps.count;
	list->at_rest = list->debug && read_chain(modules, memory, list->debug);
	if (list->at_rest) {
		bool any_new = carry_over(modules, list->modules, gone);

		list->hidden = any_new && !maps.count && !read_fresh_maps(modules, &maps, thread);
		changed = any_new ? !list->hidden : gone->len;
	}
	if (changed) {
		for (unsigned int i = 0; i < modules->len; i++) {
			if (g_array_index(modules, struct module, i).fresh)
				identify(&g_array_index(modules, struct module, i), &maps, thread,
					 memory);
		}
		g_clear_pointer(&list->modules, g_array_unref);
		list->modules = g_steal_pointer(&modules);
	}
	maps_clear(&maps);
	return changed;
}

static bool is_among(const struct module *module, const GArray *modules)
{
	for (unsigned int i = 0; i < modules->len; i++)
		if (same_module(module, &g_array_index(modules, struct module, i)))
			return true;
	return false;
}

bool modules_still_have(struct module_list *list, int memory, const struct binary *binary,
			uint64_t bias)
{
	g_autoptr(GArray) now = g_array_new(false, false, sizeof(struct module));
	char name[PATH_MAX];

	if (!read_chain(now, memory, list->debug))
		return false;
	for (unsigned int i = 0; i < list->modules->len; i++) {
		struct module *module = module_at(list, i);

		if (module->binary != binary || module->bias != bias || !is_among(module, now))
			continue;
		memory_read_string(memory, module->name, name, sizeof(name));
		if (g_str_hash(name) == module->name_hash)
			return true;
		module->name = 0;
	}
	return false;
}

void modules_clear(struct module_list *list)
{
	g_clear_pointer(&list->modules, g_array_unref);
}
