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
	const struct percall_perf_page *page;
	uint64_t last;
	uint32_t shift;
	uint32_t event;
};

enum percall_way {
	PERCALL_BY_MODULE, /* any events, from the module's page */
	PERCALL_BY_PERF,   /* hardware events alone, from perf's pages */
	PERCALL_WAYS
};

/**
 * struct percall_set - the part of a set that inline code sees
 * @readers:	for each way, [0] for a set of any size and [n] for one of exactly n events
 * @ticks_reader: for a set of ticks alone, from @ticker
 * @count:	the number of events
 * @bias:	taken from each count, for the time before a reset and between a stop and a start
 *
 * A reader field holds percall_thread() of the owner if that way of reading applies, and 0
 * otherwise. So one comparison also turns away other threads, stopped sets and forked children,
 * in which the kernel has wiped the set.
 */
struct percall_set {
	uintptr_t readers[PERCALL_WAYS][PERCALL_UNROLLED + 1];
	uintptr_t ticks_reader;
	const struct percall_page *page;
	struct percall_ticker *ticker;
	struct percall_perf_counter *perf;
	size_t count;
	uint64_t bias[PERCALL_MAX_EVENTS];
};

/* PERCALL_READ as a function, for any set. @capacity is the room in @values, in values. */
int percall_read(struct percall_set *set, uint64_t *values, size_t capacity);

/*
 * The count that @raw stands for. A counter that passes its sign bit seems to fall by its whole
 * range, which only the previous count can reveal.
 */
PERCALL_INLINE uint64_t percall_perf_extend(struct percall_perf_counter *counter, uint64_t offset,
					    uint64_t raw)
{
	uint32_t shift = counter->shift;
	uint64_t count = offset + (uint64_t)((int64_t)(raw << shift) >> shift);

	if (!percall_likely((int64_t)(count - counter->last) >= 0))
		count = counter->last +
			(uint64_t)((int64_t)((count - counter->last) << shift) >> shift);
	counter->last = count;
	return count;
}

/*
 * From here on, a function returns 0 when it meets anything unusual and leaves that to
 * percall_read(). With no loop to go round again, the caller has few registers to save.
 */
PERCALL_INLINE int percall_perf_value(struct percall_perf_counter *counter, uint64_t *value)
{
	const volatile struct percall_perf_page *page = counter->page;
	uint32_t lock = page->lock, index = page->index;
	uint64_t raw, offset;

	if (!percall_likely(index))
		return 0;
	raw = percall_pmc(index - 1);
	offset = page->offset;
	if (!percall_likely(page->lock == lock))
		return 0;
	*value = percall_perf_extend(counter, offset, raw);
	return 1;
}

PERCALL_INLINE int percall_slot_value(const struct percall_slot *slot, uint64_t *value)
{
	int32_t number = *(const volatile int32_t *)&slot->index - 1;

	if (percall_likely(number >= 0))
		*value = (percall_pmc((uint32_t)number) - slot->start) & slot->mask;
	else if (number == PERCALL_INDEX_TICKS - 1)
		*value = percall_timer();
	else if (number == PERCALL_INDEX_MEMORY - 1)
		*value = 0;
	else
		return 0;
	*value += slot->offset;
	return 1;
}

PERCALL_INLINE int percall_event_read(const struct percall_set *set, enum percall_way way,
				      const struct percall_page *page, size_t i, uint64_t *values)
{
	uint64_t value;

	if (!(way == PERCALL_BY_MODULE ? percall_slot_value(&page->slots[i], &value)
				       : percall_perf_value(&set->perf[i], &value)))
		return 0;
	values[i] = value - set->bias[i];
	return 1;
}

/* @unrolled is the number of events, or 0 if the compiler does not know it. */
PERCALL_INLINE int percall_snapshot(const struct percall_set *set, enum percall_way way,
				    size_t unrolled, uint64_t *values)
{
	const struct percall_page *page = set->page;
	/* Each of perf's pages has its own lock, but any of them changes at a switch. */
	const uint32_t *sequence =
		way == PERCALL_BY_MODULE ? &page->sequence : &set->perf->page->lock;
	uint32_t before;

	percall_barrier();
	before = *sequence;
	percall_barrier();
	if ((unrolled > 0 && !percall_event_read(set, way, page, 0, values)) ||
	    (unrolled > 1 && !percall_event_read(set, way, page, 1, values)) ||
	    (unrolled > 2 && !percall_event_read(set, way, page, 2, values)) ||
	    (unrolled > 3 && !percall_event_read(set, way, page, 3, values)))
		return 0;
	for (size_t i = 0; !unrolled && i < set->count; i++)
		if (!percall_event_read(set, way, page, i, values))
			return 0;
	percall_barrier();
	return (way == PERCALL_BY_PERF && unrolled == 1) || *sequence == before;
}

PERCALL_INLINE int percall_ticks_read(const struct percall_set *set, uint64_t *value)
{
	struct percall_time now;

	if (!percall_ticker_try(set->ticker, percall_timer(), &now))
		return 0;
	*value = now.ticks - set->bias[0];
	return 1;
}

/* @guess is the size of the caller's array, and @capacity all the room behind it, in values. */
PERCALL_INLINE int percall_read_inline(struct percall_set *set, uint64_t *values, size_t guess,
				       size_t capacity)
{
	size_t unrolled = guess <= PERCALL_UNROLLED ? guess : 0;
	int fits = unrolled || set->count <= capacity, done = 0;
	uintptr_t thread = percall_thread();

	if (percall_likely(fits && set->readers[PERCALL_BY_MODULE][unrolled] == thread))
		done = percall_snapshot(set, PERCALL_BY_MODULE, unrolled, values);
	else if (fits && set->ticks_reader == thread)
		done = percall_ticks_read(set, values);
	else if (fits && set->readers[PERCALL_BY_PERF][unrolled] == thread)
		done = percall_snapshot(set, PERCALL_BY_PERF, unrolled, values);
	return percall_likely(done) ? 0 : percall_read(set, values, capacity);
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
