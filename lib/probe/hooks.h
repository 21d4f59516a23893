/* SPDX-License-Identifier: MIT */
#ifndef LIB_PROBE_HOOKS_H
#define LIB_PROBE_HOOKS_H

struct link_map;

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

/* The operations of the hooks' struct record_way. */
__attribute__((visibility("hidden"))) void percall_hooks_rehearse(unsigned long steps);
__attribute__((visibility("hidden"))) void percall_hooks_bind(const struct link_map *module);

#endif
