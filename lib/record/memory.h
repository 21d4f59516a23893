/* SPDX-License-Identifier: MIT */
/* The recorder's memory, in the segment and outside it. All of it comes zeroed. */
#ifndef LIB_RECORD_MEMORY_H
#define LIB_RECORD_MEMORY_H

#include "lib/record/thread.h"

/* How much of the segment, in sixteenths, each use may fill: counts are the last to go. */
enum memory_use {
	MEMORY_PATHS = 13,
	MEMORY_TIMES = 15,
	MEMORY_COUNTS = 16
};

#pragma GCC visibility push(hidden)

/* Private pages, or NULL. */
void *percall_memory_map(size_t bytes);
void percall_memory_unmap(void *pages, size_t bytes);

/* The same for good. A forked child finds these zeroed, however it was made. */
void *percall_memory_map_wiped(size_t bytes);

/* These return an offset in the segment, or 0. This one is for good, and 64-byte aligned. */
uint32_t percall_memory_shared(struct segment_header *header, uint32_t bytes, enum memory_use use);

/* Sets *@offset to such memory, unless some thread has. Returns whether it is there now. */
bool percall_memory_once(struct segment_header *header, uint32_t *offset, uint32_t bytes);

/* A block, or part of one, that belongs to @thread's tree. */
uint32_t percall_memory_block(struct record_thread *thread, enum memory_use use);
uint32_t percall_memory_take(struct record_thread *thread, uint32_t bytes, enum memory_use use);
uint32_t percall_memory_string(struct record_thread *thread, const char *text);

/* Whether @use may have what is left at @offset, in a block that a more urgent use may have taken.
 */
bool percall_memory_allows(struct record_thread *thread, uint32_t offset, enum memory_use use);

/* Makes all of @thread's blocks free for it to use again. */
void percall_memory_recycle(struct record_thread *thread);

/* What was put under these two words, or 0. */
uintptr_t percall_map_find(const struct record_map *map, uintptr_t first, uintptr_t second);
bool percall_map_put(struct record_map *map, uintptr_t first, uintptr_t second, uintptr_t value);
void percall_map_clear(struct record_map *map);

#pragma GCC visibility pop

/* In place of libc's, which use vector registers. */
static inline void memory_zero(void *to, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		((char *)to)[i] = 0;
}

static inline void memory_copy(void *to, const void *from, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		((char *)to)[i] = ((const char *)from)[i];
}

/* The length of @text, which may be NULL, up to @most. */
static inline size_t memory_length(const char *text, size_t most)
{
	size_t length = 0;

	while (text && length < most && text[length])
		length++;
	return length;
}

#endif
