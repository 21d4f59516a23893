// SPDX-License-Identifier: MIT
/*
 * Private pages. Small pieces are cut from large mappings, since a process may have only so many
 * mappings, and one for each thread and fiber would take them from the program. There is no lock:
 * a signal handler may come in at any point.
 */
#include "lib/counter/sys.h"
#include "lib/record/memory.h"

#include <sys/mman.h>

#define UNIT 4096UL
#define CLASSES 5 /* of 1, 2, 4... pages */
#define FIRST_UNITS 32
#define MOST_UNITS 2048

/* A list's head counts its changes above the address, so that a stale one never compares equal. */
#define ADDRESS_MASK ((1UL << 48) - 1)

/**
 * struct pool - zeroed in a forked child, like all that it has handed out
 * @rest:	the address of what is left of the newest mapping, plus its size in units
 */
struct pool {
	uintptr_t rest;
	size_t units;
	uintptr_t free[CLASSES];
};

static struct pool *pool;

static void *map_pages(size_t bytes)
{
	long pages = percall_syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages < 0)
		return NULL;
	if (percall_syscall(SYS_madvise, pages, bytes, MADV_WIPEONFORK)) {
		percall_syscall(SYS_munmap, pages, bytes);
		return NULL;
	}
	percall_syscall(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE);
	return (void *)pages;
}

static bool replace(uintptr_t *word, uintptr_t *old, uintptr_t value)
{
	return __atomic_compare_exchange_n(word, old, value, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_ACQUIRE);
}

static unsigned int class_of(size_t bytes)
{
	unsigned int class = 0;

	while (class < CLASSES && percall_page_size() << class < bytes)
		class++;
	return class;
}

static void *reuse(unsigned int class)
{
	uintptr_t head = __atomic_load_n(&pool->free[class], __ATOMIC_ACQUIRE), *piece;

	do
		piece = (uintptr_t *)(head & ADDRESS_MASK);
	while (piece && !replace(&pool->free[class], &head,
				 (head | ADDRESS_MASK) + 1 + (*piece & ADDRESS_MASK)));
	if (piece)
		*piece = 0;
	return piece;
}

static void *cut(size_t bytes)
{
	uintptr_t rest = __atomic_load_n(&pool->rest, __ATOMIC_ACQUIRE);
	size_t units = pool->units < MOST_UNITS ? 2 * pool->units + FIRST_UNITS : pool->units;
	char *fresh;

	while (rest % UNIT >= bytes / UNIT)
		if (replace(&pool->rest, &rest, rest + bytes - bytes / UNIT))
			return (void *)(rest & -UNIT);

	units = (units < MOST_UNITS ? units : MOST_UNITS) + bytes / UNIT;
	fresh = map_pages(units * UNIT);
	if (!fresh)
		return NULL;
	pool->units = units - bytes / UNIT;
	__atomic_store_n(&pool->rest, (uintptr_t)fresh + bytes + units - bytes / UNIT,
			 __ATOMIC_RELEASE);
	return fresh;
}

void *percall_memory_map(size_t bytes)
{
	unsigned int class = class_of(bytes);

	if (class == CLASSES)
		return map_pages(bytes);
	if (!__atomic_load_n(&pool, __ATOMIC_ACQUIRE))
		replace((uintptr_t *)&pool, &(uintptr_t){ 0 }, (uintptr_t)map_pages(sizeof(*pool)));
	if (!pool)
		return NULL;
	return reuse(class) ?: cut(percall_page_size() << class);
}

void percall_memory_unmap(void *pages, size_t bytes)
{
	unsigned int class = class_of(bytes);
	uintptr_t head;

	if (!pages)
		return;
	if (class == CLASSES) {
		percall_syscall(SYS_munmap, pages, bytes);
		return;
	}
	/* Locked pages cannot be dropped. */
	if (percall_syscall(SYS_madvise, pages, bytes, MADV_DONTNEED))
		memory_zero(pages, bytes);
	head = __atomic_load_n(&pool->free[class], __ATOMIC_ACQUIRE);
	do
		*(uintptr_t *)pages = head & ADDRESS_MASK;
	while (!replace(&pool->free[class], &head, (head | ADDRESS_MASK) + 1 + (uintptr_t)pages));
}
