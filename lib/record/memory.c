// SPDX-License-Identifier: MIT
/* Hands out the segment's memory. */
#include "lib/record/memory.h"
#include "lib/counter/space.h"
#include "lib/record/process.h"

#define BLOCK_HEAD_BYTES 8
#define MAX_STRING_BYTES (SEGMENT_BLOCK_BYTES - BLOCK_HEAD_BYTES - 8)

/* The mapping grows by this part of itself, so that growing is rare and little lies unused. */
#define GROWTH_SHARE 8
#define LEAST_GROWTH_BYTES (128U << 10)

/* Under a limit, the segment leaves this part of what percall may still have to private pages. */
#define PRIVATE_SHARE 4

struct growth {
	struct segment_header *header;
	uint64_t bytes;
};

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* The program may have set itself a limit at any time, so each step asks what is left of that. */
static void widen(struct segment_header *header, uint64_t needed)
{
	uint64_t left = percall_space_shared_left(), step = SEGMENT_HEADER_BYTES;
	uint64_t bytes = needed + header->mapped / GROWTH_SHARE + LEAST_GROWTH_BYTES;

	header->room = least(header->room, (header->mapped + left - left / PRIVATE_SHARE) & -step);
	bytes = least(bytes & -step, header->room);
	if (needed > bytes)
		return;
	if (percall_space_widen(header, header->mapped, bytes))
		__atomic_store_n(&header->mapped, bytes, __ATOMIC_RELEASE);
	else
		header->room = header->mapped;
}

static void grow(void *context)
{
	const struct growth *growth = context;

	percall_process_lock(&percall_process->growing);
	if (growth->bytes > growth->header->mapped)
		widen(growth->header, growth->bytes);
	percall_process_unlock(&percall_process->growing);
}

/* The part that is kept for more urgent uses is always mapped, since any growth may be the last. */
static bool reach(struct segment_header *header, uint64_t end, enum memory_use use)
{
	uint64_t bytes = end * MEMORY_COUNTS / use;

	if (bytes > __atomic_load_n(&header->mapped, __ATOMIC_ACQUIRE) && bytes <= header->room)
		percall_shield_for(header, grow, &(struct growth){ header, bytes });
	return bytes <= __atomic_load_n(&header->mapped, __ATOMIC_ACQUIRE);
}

uint32_t percall_memory_shared(struct segment_header *header, uint32_t bytes, enum memory_use use)
{
	uint32_t used = __atomic_load_n(&header->used, __ATOMIC_RELAXED);
	uint64_t end;

	do {
		end = used + ((bytes + 63ULL) & -64ULL);
		if (!reach(header, end, use)) {
			__atomic_fetch_or(&header->troubles, SEGMENT_FULL, __ATOMIC_RELAXED);
			return 0;
		}
	} while (!__atomic_compare_exchange_n(&header->used, &used, end, false, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	return used;
}

uint32_t percall_memory_block(struct record_thread *thread, enum memory_use use)
{
	uint32_t offset = thread->spare_blocks;
	uint32_t *block = segment_at(thread, offset);

	if (offset) {
		thread->spare_blocks = *block;
		memory_zero(block, SEGMENT_BLOCK_BYTES);
	} else {
		offset = percall_memory_shared(thread->header, SEGMENT_BLOCK_BYTES, use);
		if (!offset)
			return 0;
		block = segment_at(thread, offset);
	}
	*block = thread->owned_blocks;
	thread->owned_blocks = offset;
	return offset;
}

bool percall_memory_allows(struct record_thread *thread, uint32_t offset, enum memory_use use)
{
	if (use == MEMORY_COUNTS || reach(thread->header, offset, use))
		return true;
	record_trouble(thread, SEGMENT_FULL);
	return false;
}

uint32_t percall_memory_take(struct record_thread *thread, uint32_t bytes, enum memory_use use)
{
	bytes = (bytes + 7) & -8U;
	if (!percall_memory_allows(thread, thread->free_at + bytes, use))
		return 0;
	if (thread->free_at + bytes > thread->free_end) {
		uint32_t block = percall_memory_block(thread, use);

		if (!block)
			return 0;
		thread->free_end = 0;
		percall_barrier();
		thread->free_at = block + BLOCK_HEAD_BYTES;
		percall_barrier();
		thread->free_end = block + SEGMENT_BLOCK_BYTES;
	}
	thread->free_at += bytes;
	return thread->free_at - bytes;
}

uint32_t percall_memory_string(struct record_thread *thread, const char *text)
{
	size_t length = memory_length(text, MAX_STRING_BYTES);
	uint32_t offset = text ? percall_memory_take(thread, length + 1, MEMORY_COUNTS) : 0;

	if (offset)
		memory_copy(segment_at(thread, offset), text, length);
	return offset;
}

void percall_memory_recycle(struct record_thread *thread)
{
	while (thread->owned_blocks) {
		uint32_t offset = thread->owned_blocks;
		uint32_t *block = segment_at(thread, offset);

		thread->owned_blocks = *block;
		*block = thread->spare_blocks;
		thread->spare_blocks = offset;
	}
	thread->free_at = thread->free_end = 0;
}

bool percall_memory_once(struct segment_header *header, uint32_t *offset, uint32_t bytes)
{
	uint32_t none = 0;

	/* A thread that loses the race wastes addresses, but no page. */
	if (!__atomic_load_n(offset, __ATOMIC_ACQUIRE))
		__atomic_compare_exchange_n(offset, &none,
					    percall_memory_shared(header, bytes, MEMORY_PATHS),
					    false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE);
	return *offset;
}
