/* SPDX-License-Identifier: MIT */
/* Names for the kernel's code. */
#ifndef TOOLS_SAMPLE_KERNEL_H
#define TOOLS_SAMPLE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_symbols;
struct profile;

/* Starts reading /proc/kallsyms. Where that hides addresses, all of the kernel is one function. */
struct kernel_symbols *kernel_symbols_new(void);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* The function at @address in @names, which must always be the same profile. */
uint32_t kernel_intern(struct kernel_symbols *symbols, uint64_t address, struct profile *names);

/*
 * Whether a thread in the kernel function @name may have no stack of its program's, or a stale one.
 */
bool kernel_replaces_program(const char *name);

#endif
