/* SPDX-License-Identifier: MIT */
/* Faulting in small pages takes a third of the time spent on a large profile. These spare that. */
#ifndef TOOLS_UTIL_HEAP_H
#define TOOLS_UTIL_HEAP_H

#include <stddef.h>

/* Asks for huge pages for a @block from malloc(), if it is large enough. Returns @block. */
void *heap_use_huge_pages(void *block, size_t size);

/* Keeps freed memory, for a command that makes one profile after another. */
void heap_keep_pages(void);

#endif
