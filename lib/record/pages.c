// SPDX-License-Identifier: MIT
/*
 * Private pages. Small pieces are cut from large mappings, since a process may have only so many
 * mappings, and one for each thread and fiber would take them from the program. There is no lock:
 * a signal handler may come in at any point.
 */
#include "lib/counter/space.h"
#include "lib/counter/sys.h"
#include "lib/record/memory.h"

#include <sys/mman.h>

#define UNIT 4096UL
#define CLASSES 5 /* of 1, 2, 4... pages */
#define FIRST_UNITS 8
#define MOST_UNITS 512

/* A mapping that is made ahead of need takes at most this part of what percall may still have. */
#define AHEAD_SHARE 8

/* A list's head counts its changes above the address, so that a stale one never compares equal. */
#define ADDRESS_MASK ((1UL << 48) - 1)

/**
 * struct pool - where small pieces come from
 * @rest:	the address of what is left of the newest mapping, plus its size in units
 * @refilling:	some thread is making the next mapping
 * @wiped:	a forked child finds the pieces zeroed
 */
struct pool {
	uintptr_t rest;
	size_t units;
	bool refilling, wiped;
};

static struct pool kept_pool, wiped_pool = { .wiped = true };

/* Pieces of @kept_pool that were given back. */
static uintptr_t free_lists[CLASSES];

static void *map_pages(size_t bytes, bool wiped)
{
	void *pages = percall_space_map(bytes);

	if (pages && wiped && percall_syscall(SYS_madvise, pages, bytes, MADV_WIPEONFORK)) {
		percall_space_unmap(pages, bytes);
		return NULL;
	}
	return pages;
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
	uintptr_t head = __atomic_load_n(&free_lists[class], __ATOMIC_ACQUIRE), *piece;

	do
		piece = (uintptr_t *)(head & ADDRESS_MASK);
	while (piece && !replace(&free_lists[class], &head,
				 (head | ADDRESS_MASK) + 1 + (*piece & ADDRESS_MASK)));
	if (piece)
		*piece = 0;
	return piece;
}

/* Returns @bytes from a new mapping, whose rest is for later pieces. */
static void *refill(struct pool *pool, size_t bytes)
{
	size_t ahead = 2 * pool->units + FIRST_UNITS;
	size_t most = percall_space_private_left() / AHEAD_SHARE / UNIT;
	char *fresh;

	most = most < MOST_UNITS ? most : MOST_UNITS;
	ahead = (ahead < most ? ahead : most) & -(percall_page_size() / UNIT);
	fresh = map_pages(bytes + ahead * UNIT, pool->wiped);
	if (!fresh)
		return NULL;
	pool->units = ahead;
	__atomic_store_n(&pool->rest, (uintptr_t)fresh + bytes + ahead, __ATOMIC_RELEASE);
	return fresh;
}

static void *cut(struct pool *pool, size_t bytes)
{
	uintptr_t rest = __atomic_load_n(&pool->rest, __ATOMIC_ACQUIRE);
	void *piece;

	while (rest % UNIT >= bytes / UNIT)
		if (replace(&pool->rest, &rest, rest + bytes - bytes / UNIT))
			return (void *)(rest & -UNIT);

	/* Threads that start together find it empty together, and only one rest can be kept. */
	if (__atomic_test_and_set(&pool->refilling, __ATOMIC_ACQUIRE))
		return map_pages(bytes, pool->wiped);
	piece = refill(pool, bytes);
	__atomic_clear(&pool->refilling, __ATOMIC_RELEASE);
	return piece;
}

void *percall_memory_map(size_t bytes)
{
	unsigned int class = class_of(bytes);

	if (class == CLASSES)
		return map_pages(bytes, false);
	return reuse(class) ?: cut(&kept_pool, percall_page_size() << class);
}

void *percall_memory_map_wiped(size_t bytes)
{
	return cut(&wiped_pool, (bytes + percall_page_size() - 1) & -percall_page_size());
}

void percall_memory_unmap(void *pages, size_t bytes)
{
	unsigned int class = class_of(bytes);
	uintptr_t head;

	if (!pages)
		return;
	if (class == CLASSES) {
		percall_space_unmap(pages, bytes);
		return;
	}
	/* Locked pages cannot be dropped. */
	if (percall_syscall(SYS_madvise, pages, bytes, MADV_DONTNEED))
		memory_zero(pages, bytes);
	head = __atomic_load_n(&free_lists[class], __ATOMIC_ACQUIRE);
	do
		*(uintptr_t *)pages = head & ADDRESS_MASK;
	while (!replace(&free_lists[class], &head, (head | ADDRESS_MASK) + 1 + (uintptr_t)pages));
}

bool percall_record_holds(uintptr_t address)
{
	return percall_space_holds(address);
}
