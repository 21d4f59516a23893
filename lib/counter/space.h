/* SPDX-License-Identifier: MIT */
/*
 * The addresses that percall takes from the program. They count against its RLIMIT_AS and
 * RLIMIT_DATA, and mlockall() wants them all to fit RLIMIT_MEMLOCK. So nothing is reserved ahead,
 * nothing new is locked, and under a limit percall keeps to a small share. None of it goes into a
 * core dump. Every call is safe in a probe and in a signal handler.
 */
#ifndef LIB_COUNTER_SPACE_H
#define LIB_COUNTER_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The soft limit on @resource, or UINT64_MAX. */
uint64_t percall_space_limit(int resource);

/* How much more shared, or private, memory percall may map. */
size_t percall_space_shared_left(void);
size_t percall_space_private_left(void);

/* Starts the shares afresh: a forked child has a share of its own. */
void percall_space_reset(void);

/* Whether @address is in the memory that these functions map. */
bool percall_space_holds(uintptr_t address);

/* Maps zeros at @place, unless something is there. They are no part of any share. */
bool percall_space_fill(const volatile void *place, size_t bytes, int protection);

/* Zeroed private pages, or NULL. */
void *percall_space_map(size_t bytes);
void percall_space_unmap(void *pages, size_t bytes);

/*
 * Maps the first @bytes of a file again, at a place with nothing after it for 4 GiB; or returns
 * NULL. @mapping shares the file from its start, so no descriptor is needed. A fork leaves it out.
 */
void *percall_space_window(void *mapping, size_t bytes);

/* Keeps what has been mapped over a window out of forks and core dumps too. */
void percall_space_keep_out(void *window, size_t bytes);

/* Grows a window in place. One thread at a time may do so. */
bool percall_space_widen(void *window, size_t bytes, size_t new_bytes);

#pragma GCC visibility pop

#endif
