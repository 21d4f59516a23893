/* SPDX-License-Identifier: MIT */
/*
 * Keeps patched code sound while the program changes the pages that hold it. A function's edits
 * may lie on several pages and depend on each other, so to lose some of them could be fatal. These
 * are safe in a signal handler, and make no system call of their own for memory outside modules.
 */
#ifndef LIB_PATCH_PAGES_H
#define LIB_PATCH_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Makes the program's call of madvise() but for patched code and trampolines, and returns true with
 * its *@result; or returns false to have the program make it. A probe may call this.
 */
bool percall_patch_advise(uintptr_t start, size_t size, int advice, long *result);

/* Call this before memory is made writable. The tool takes the probes out of any code there. */
void percall_patch_will_write(const void *start, size_t size);

/* Call this after memory was replaced or made executable. The tool looks for lost probes. */
void percall_patch_remapped(const void *start, size_t size);

#endif
