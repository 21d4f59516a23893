// SPDX-License-Identifier: MIT
#include "lib/counter/space.h"
#include "lib/counter/sys.h"

#include <sys/mman.h>
#include <sys/resource.h>

/*
 * The part of a limit that percall may take. One that the program sets after recording has begun is
 * likely to be cut to what it needs. A small program's recording fits the least share.
 */
#define SHARE 16
#define LOWERED_SHARE 64
#define LEAST_SHARE_BYTES (1L << 20)

#define WINDOW_BYTES (1UL << 32)
#define WINDOW_TRIES 4
#define KNOWN_WINDOWS 32

/* The first try for a window is this part of the way down from the mappings to address 0. */
#define WINDOW_DISTANCE_SHARE 16

/* ThreadSanitizer may start after percall does, and then refuses mappings that are farther off. */
#define TSAN_DISTANCE_SHARE 1024
extern void __tsan_init(void) __attribute__((weak));

static long private_bytes, shared_bytes;

/* A forked child inherits the count, and so keeps clear of its parent's windows. */
static unsigned long nr_tries;

/* The latest windows. A process makes up to three, and inherits those of its ancestors. */
static uintptr_t windows[KNOWN_WINDOWS];
static unsigned int nr_windows;

uint64_t percall_space_limit(int resource)
{
	struct rlimit limit;

	return percall_syscall(SYS_prlimit64, 0, resource, NULL, &limit) ? UINT64_MAX
									 : limit.rlim_cur;
}

/* *@first is that limit as it was when percall first took any memory. */
static size_t left_under(int resource, uint64_t *first, long taken)
{
	uint64_t limit = percall_space_limit(resource);
	long share;

	if (!*first)
		*first = limit;
	share = limit / (limit < *first ? LOWERED_SHARE : SHARE);
	if (share < LEAST_SHARE_BYTES)
		share = LEAST_SHARE_BYTES;
	return share > taken ? share - taken : 0;
}

size_t percall_space_shared_left(void)
{
	static uint64_t first;

	return left_under(RLIMIT_AS, &first, private_bytes + shared_bytes);
}

size_t percall_space_private_left(void)
{
	static uint64_t first;
	size_t any = percall_space_shared_left();
	size_t data = left_under(RLIMIT_DATA, &first, private_bytes);

	return data < any ? data : any;
}

void percall_space_reset(void)
{
	private_bytes = shared_bytes = 0;
}

bool percall_space_fill(const volatile void *place, size_t bytes, int protection)
{
	long pages = percall_syscall(SYS_mmap, place, bytes, protection,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages >= 0 && pages != (long)place)
		percall_syscall(SYS_munmap, pages, bytes);
	return pages == (long)place;
}

/*
 * Maps a page where the kernel is unlikely ever to put anything, or returns 0. That is terabytes
 * below the mappings that it places itself, and far above the heap. Sanitizers take up most
 * addresses, so if that fails the next tries are closer.
 */
static uintptr_t find_place(void)
{
	unsigned int share = __tsan_init ? TSAN_DISTANCE_SHARE : WINDOW_DISTANCE_SHARE;
	size_t page = percall_page_size();
	long near = percall_syscall(SYS_mmap, NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

	if (near < 0)
		return 0;
	percall_syscall(SYS_munmap, near, page);
	for (uintptr_t distance = near / share; distance >= WINDOW_BYTES; distance /= 2) {
		for (int try = 0; try < WINDOW_TRIES; try++) {
			uintptr_t skipped = __atomic_fetch_add(&nr_tries, 1, __ATOMIC_RELAXED);
			uintptr_t place = ((near - distance) & -WINDOW_BYTES) -
					  skipped * WINDOW_BYTES % (distance & -WINDOW_BYTES);

			if (!percall_space_fill((void *)place, page, PROT_NONE))
				continue;
			windows[__atomic_fetch_add(&nr_windows, 1, __ATOMIC_RELAXED) %
				KNOWN_WINDOWS] = place;
			return place;
		}
	}
	return 0;
}

bool percall_space_holds(uintptr_t address)
{
	for (int i = 0; i < KNOWN_WINDOWS; i++)
		if (windows[i] && address - windows[i] < WINDOW_BYTES)
			return true;
	return false;
}

/* A likely place for @bytes of private pages, or 0. They follow each other round one window. */
static uintptr_t next_private_place(size_t bytes)
{
	static uintptr_t window, next;

	/* A thread that loses this race leaves a window unused. */
	if (!window)
		window = find_place();
	return window ? window + (__atomic_fetch_add(&next, bytes, __ATOMIC_RELAXED) +
				  percall_page_size()) %
					 WINDOW_BYTES
		      : 0;
}

void *percall_space_map(size_t bytes)
{
	size_t page = percall_page_size();
	long seed, pages;

	if (bytes > percall_space_private_left())
		return NULL;
	/* After mlockall(MCL_FUTURE) a new mapping is locked, but what grows out of it need not be.
	 */
	seed = percall_syscall(SYS_mmap, next_private_place((bytes + page - 1) & -page), page,
			       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (seed < 0)
		return NULL;
	percall_syscall(SYS_munlock, seed, page);
	pages = percall_syscall(SYS_mremap, seed, page, bytes, MREMAP_MAYMOVE);
	if (pages < 0) {
		percall_syscall(SYS_munmap, seed, page);
		return NULL;
	}
	percall_syscall(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE);
	percall_syscall(SYS_madvise, pages, bytes, MADV_DONTDUMP);
	__atomic_fetch_add(&private_bytes, bytes, __ATOMIC_RELAXED);
	return (void *)pages;
}

void percall_space_unmap(void *pages, size_t bytes)
{
	percall_syscall(SYS_munmap, pages, bytes);
	__atomic_fetch_sub(&private_bytes, bytes, __ATOMIC_RELAXED);
}

void percall_space_keep_out(void *window, size_t bytes)
{
	percall_syscall(SYS_madvise, window, bytes, MADV_DONTFORK);
	percall_syscall(SYS_madvise, window, bytes, MADV_DONTDUMP);
}

void *percall_space_window(void *mapping, size_t bytes)
{
	size_t page = percall_page_size();
	uintptr_t place = find_place();
	long window;

	/* With an old size of 0 this makes a copy, which would take after a locked original. */
	percall_syscall(SYS_munlock, mapping, page);
	window = percall_syscall(SYS_mremap, mapping, 0, place ? page : bytes,
				 MREMAP_MAYMOVE | (place ? MREMAP_FIXED : 0), place);
	if (window < 0 || (place && percall_syscall(SYS_mremap, window, page, bytes, 0) < 0)) {
		if (place)
			percall_syscall(SYS_munmap, place, page);
		return NULL;
	}
	percall_space_keep_out((void *)window, bytes);
	__atomic_fetch_add(&shared_bytes, bytes, __ATOMIC_RELAXED);
	return (void *)window;
}

bool percall_space_widen(void *window, size_t bytes, size_t new_bytes)
{
	if (new_bytes - bytes > percall_space_shared_left())
		return false;
	/* The program may have locked all of its memory since, and needs its quota for itself. */
	percall_syscall(SYS_munlock, window, bytes);
	if (percall_syscall(SYS_mremap, window, bytes, new_bytes, 0) < 0)
		return false;
	__atomic_fetch_add(&shared_bytes, new_bytes - bytes, __ATOMIC_RELAXED);
	return true;
}
