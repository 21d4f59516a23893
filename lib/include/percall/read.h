/* SPDX-License-Identifier: MIT */
/* The inside of PERCALL_READ. Programs use only the macros, but all of this is ABI. */
#ifndef PERCALL_READ_H
#define PERCALL_READ_H

#include "module.h"
#include "ticks.h"

#include <errno.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERCALL_MAX_EVENTS 16

/* Sets of up to this many events are read without a loop. */
#define PERCALL_UNROLLED 4

#define percall_likely(condition) __builtin_expect(!!(condition), 1)

/* The start of struct perf_event_mmap_page. */
struct percall_perf_page {
	uint32_t version;
	uint32_t compat_version;
	uint32_t lock;
	uint32_t index;
	uint64_t offset;
};

/**
 * struct percall_perf_counter - a hardware counter that perf lends to the thread
 * @last:	its count at the latest read
 * @shift:	64 less its width
 * @event:	where its count goes among the values
 */
struct percall_perf_counter {
	const volatile struct percall_perf_page *page;
	uint64_t last;
	uint32_t shift;
	uint32_t event;
};

/**
 * struct percall_set - the part of a set that inline code sees
 * @page_reader: for a set on the module's @page; [0] for any size, [n] for exactly n events
 * @ticks_reader: for a set of ticks alone, from @ticker
 * @perf_reader: for a set of hardware events alone, from @perf
 * @count:	the number of events
 * @bias:	taken from each count, for the time before a reset and between a stop and a start
 *
 * A reader field holds percall_thread() of the owner if that way of reading applies, and 0
 * otherwise. So one comparison also turns away other threads, stopped sets and forked children,
 * in which the kernel has wiped the set.
 */
struct percall_set {
	uintptr_t page_reader[PERCALL_UNROLLED + 1];
	uintptr_t ticks_reader;
	uintptr_t perf_reader;
	const struct percall_page *page;
	struct percall_ticker *ticker;
	struct percall_perf_counter *perf;
	size_t count;
	uint64_t bias[PERCALL_MAX_EVENTS];
};

/* PERCALL_READ as a function, for any set. @capacity is the room in @values, in values. */
int percall_read(struct percall_set *set, uint64_t *values, size_t capacity);

/* The count that @raw stands for. @last is @counter->last from before @raw was read. */
PERCALL_INLINE uint64_t percall_perf_extend(struct percall_perf_counter *counter, uint64_t last,
					    uint64_t offset, uint64_t raw)
{
	uint32_t shift = counter->shift;
	uint64_t count = offset + (uint64_t)((int64_t)(raw << shift) >> shift);

	/* A counter that passes its sign bit seems to fall by its whole range. */
	if (!percall_likely((int64_t)(count - last) >= 0))
		count = last + (uint64_t)((int64_t)((count - last) << shift) >> shift);
	counter->last = count;
	return count;
}

/* Each page has its own lock, and the first one's changes at every switch as well. */
PERCALL_INLINE int percall_perf_read(struct percall_perf_counter *counters, size_t count,
				     uint64_t *values)
{
	uint32_t first_lock;

	do {
		first_lock = counters->page->lock;
		for (struct percall_perf_counter *at = counters; at < counters + count; at++) {
			uint64_t last = at->last, offset, raw;
			uint32_t lock, index;

			do {
				percall_barrier();
				lock = at->page->lock;
				index = at->page->index;
				offset = at->page->offset;
				if (!percall_likely(index))
					return -ENODATA;
				raw = percall_pmc(index - 1);
			} while (!percall_likely(at->page->lock == lock));
			values[at->event] = percall_perf_extend(at, last, offset, raw);
		}
	} while (!percall_likely(counters->page->lock == first_lock));
	return 0;
}

/* Returns 0 for a slot that only percall_read() can deal with. */
PERCALL_INLINE int percall_slot_read(const struct percall_set *set, const struct percall_page *page,
				     size_t i, uint64_t *values)
{
	const struct percall_slot *slot = &page->slots[i];
	int32_t number = *(const volatile int32_t *)&slot->index - 1;
	uint64_t value;

	if (percall_likely(number >= 0)) {
		value = percall_pmc((uint32_t)number);
		value = (value - slot->start) & slot->mask;
	} else if (number == PERCALL_INDEX_TICKS - 1) {
		value = percall_timer();
	} else if (number == PERCALL_INDEX_MEMORY - 1) {
		value = 0;
	} else {
		return 0;
	}
	values[i] = value + slot->offset - set->bias[i];
	return 1;
}

/* Returns 0 if the read has to be done again, by percall_read(). */
PERCALL_INLINE int percall_page_read(const struct percall_set *set, size_t count, int unrolled,
				     uint64_t *values)
{
	const struct percall_page *page = set->page;
	uint32_t sequence = page->sequence;

	percall_barrier();
	if (unrolled) {
		if (!percall_slot_read(set, page, 0, values) ||
		    (count > 1 && !percall_slot_read(set, page, 1, values)) ||
		    (count > 2 && !percall_slot_read(set, page, 2, values)) ||
		    (count > 3 && !percall_slot_read(set, page, 3, values)))
			return 0;
	} else {
		for (size_t i = 0; i < count; i++)
			if (!percall_slot_read(set, page, i, values))
				return 0;
	}
	percall_barrier();
	return page->sequence == sequence;
}

/* @guess is the size of the caller's array, and @capacity all the room behind it, in values. */
PERCALL_INLINE int percall_read_inline(struct percall_set *set, uint64_t *values, size_t guess,
				       size_t capacity)
{
	uintptr_t thread = percall_thread();

	if (guess >= 1 && guess <= PERCALL_UNROLLED) {
		if (percall_likely(set->page_reader[guess] == thread)) {
			if (percall_likely(percall_page_read(set, guess, 1, values)))
				return 0;
			return percall_read(set, values, capacity);
		}
	} else if (set->page_reader[0] == thread && set->count <= capacity) {
		if (percall_likely(percall_page_read(set, set->count, 0, values)))
			return 0;
		return percall_read(set, values, capacity);
	}
	if (set->ticks_reader == thread && capacity) {
		values[0] = percall_ticker_at(set->ticker, percall_timer(), 0).ticks - set->bias[0];
		return 0;
	}
	if (set->perf_reader == thread && set->count <= capacity) {
		int err = percall_perf_read(set->perf, set->count, values);

		for (size_t i = 0; !err && i < set->count && i < capacity; i++)
			values[i] -= set->bias[i];
		return err;
	}
	return percall_read(set, values, capacity);
}

PERCALL_INLINE int percall_read_fenced(struct percall_set *set, uint64_t *values, size_t guess,
				       size_t capacity)
{
	int err;

	percall_fence();
	err = percall_read_inline(set, values, guess, capacity);
	percall_fence();
	return err;
}

/* The last two arguments of the above. __builtin_object_size() does not evaluate @values. */
#define PERCALL_SIZES(values)                                \
	__builtin_object_size(values, 1) / sizeof(uint64_t), \
		__builtin_object_size(values, 0) / sizeof(uint64_t)

#ifdef __cplusplus
}
#endif

#endif
