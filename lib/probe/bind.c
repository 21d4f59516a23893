// SPDX-License-Identifier: MIT
/*
 * The loader looks a function up at its first call. For the exit hook that would be inside the
 * first function to return, and be charged to it, so this does the loader's work beforehand.
 */
#include "lib/probe/hooks.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* The loader has made the addresses among these absolute. */
static ElfW(Xword) dynamic_entry(const struct link_map *module, ElfW(Sxword) tag)
{
	const ElfW(Dyn) *entry = module->l_ld;

	while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void **find_slot(const struct link_map *module, const char *name)
{
	const ElfW(Rela) *slots = (const void *)dynamic_entry(module, DT_JMPREL);
	const ElfW(Sym) *symbols = (const void *)dynamic_entry(module, DT_SYMTAB);
	const char *names = (const void *)dynamic_entry(module, DT_STRTAB);
	size_t count = dynamic_entry(module, DT_PLTRELSZ) / sizeof(*slots);

	if (!slots || !symbols || !names || (ElfW(Addr))slots < module->l_addr)
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (!strcmp(names + symbols[ELF64_R_SYM(slots[i].r_info)].st_name, name))
			return (void **)(module->l_addr + slots[i].r_offset);
	return NULL;
}

void percall_hooks_bind(const struct link_map *module)
{
	void **enter = find_slot(module, "__cyg_profile_func_enter");
	void **exit = find_slot(module, "__cyg_profile_func_exit");
	struct dl_find_object target, own;

	/* A slot that still points into its own module is unbound, and so it is writable. */
	if (enter && exit && *enter == __cyg_profile_func_enter &&
	    !_dl_find_object(*exit, &target) && !_dl_find_object(*enter, &own) &&
	    target.dlfo_link_map == module && own.dlfo_link_map != module)
		*exit = __cyg_profile_func_exit;
}
