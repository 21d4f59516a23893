// SPDX-License-Identifier: MIT
#include "tools/util/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 << 20)
#define LARGEST_KEPT (32 << 20)
#define MOST_KEPT (256 << 20)

void *heap_use_huge_pages(void *block, size_t size)
{
	size_t before = (uintptr_t)block % getpagesize();

	/* All of the block's mapping, for realloc() cannot move one that has been split. */
	if (size >= 2 * HUGE_PAGE)
		madvise((char *)block - before, before + size, MADV_HUGEPAGE);
	return block;
}

void heap_keep_pages(void)
{
	mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
	mallopt(M_TRIM_THRESHOLD, MOST_KEPT);
}
