// SPDX-License-Identifier: MIT
/* Hands out the segment's memory. */
#include "lib/record/memory.h"
#include "lib/counter/sys.h"
#include "lib/record/process.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define BLOCK_HEAD_BYTES 8
#define MAX_STRING_BYTES (SEGMENT_BLOCK_BYTES - BLOCK_HEAD_BYTES - 8)

/* The rest of the segment stays inaccessible, so that mlockall() does not fill it. */
#define WRITABLE_STEP (1U << 20)

static bool make_writable(struct record_process *process, uint64_t end)
{
	uint32_t from = __atomic_load_n(&process->writable, __ATOMIC_ACQUIRE);

	if (end <= from)
		return true;
	end = (end + WRITABLE_STEP - 1) & -(uint64_t)WRITABLE_STEP;
	if (end > process->bytes)
		end = process->bytes;
	if (percall_syscall(SYS_mprotect, (char *)process->header + from, end - from,
			    PROT_READ | PROT_WRITE))
		return false;
	/* A thread that loses this race stores less than is true, and the work is done again. */
	__atomic_store_n(&process->writable, end, __ATOMIC_RELEASE);
	return true;
}

uint32_t percall_memory_shared(uint32_t bytes, enum memory_use use)
{
	struct record_process *process = percall_process;
	struct segment_header *header = process->header;
	uint32_t used = __atomic_load_n(&header->used, __ATOMIC_RELAXED);
	uint64_t end;

	do {
		end = used + ((bytes + 63ULL) & -64ULL);
		if (end > process->bytes / 16ULL * use || !make_writable(process, end)) {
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
		offset = percall_memory_shared(SEGMENT_BLOCK_BYTES, use);
		if (!offset)
			return 0;
		block = segment_at(thread, offset);
	}
	*block = thread->owned_blocks;
	thread->owned_blocks = offset;
	return offset;
}

uint32_t percall_memory_take(struct record_thread *thread, uint32_t bytes, enum memory_use use)
{
	bytes = (bytes + 7) & -8U;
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

bool percall_memory_once(uint32_t *offset, uint32_t bytes)
{
	uint32_t none = 0;

	/* A thread that loses the race wastes addresses, but no page. */
	if (!__atomic_load_n(offset, __ATOMIC_ACQUIRE))
		__atomic_compare_exchange_n(offset, &none,
					    percall_memory_shared(bytes, MEMORY_PATHS), false,
					    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE);
	return *offset;
}
