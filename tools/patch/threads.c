// SPDX-License-Identifier: MIT
/*
 * Gets stopped threads out of the way of edits. A thread may also be about to go back there, from a
 * signal handler or from a call that it was borrowed for; so its stacks are searched for that.
 */
#include <stdlib.h>

#include "tools/inject/stub.h"
#include "tools/patch/text.h"
#include "tools/util/memory.h"

#define CHUNK_BYTES (64 << 10)

/* Nothing tells where an alternate stack or a fiber's ends, if it was cut from a larger mapping. */
#define FOREIGN_STACK_BYTES (8 << 20)

struct range {
	uint64_t start, end;
};

/* @regions are read from @maps when a stack first needs them. */
struct diversion {
	int memory;
	const GArray *detours;
	uint64_t text, area;
	uint8_t *chunk;
	char *maps;
	GArray *regions;
};

static int by_place(const void *key, const void *element)
{
	uint64_t at = *(const uint64_t *)key, other = ((const struct detour *)element)->at;

	return (at > other) - (at < other);
}

static uint64_t detour_from(const struct diversion *diversion, uint64_t pc)
{
	uint64_t at = pc - diversion->text;
	const struct detour *detour = bsearch(&at, diversion->detours->data,
					      diversion->detours->len, sizeof(*detour), by_place);

	return detour ? diversion->area + detour->to : 0;
}

static bool is_way_back(const struct way_back *frame)
{
	return frame->cs == USER_CS && !frame->gs && !frame->fs && !(frame->flags >> 22) &&
	       (frame->flags & USER_FLAGS) == USER_FLAGS;
}

static void read_regions(struct diversion *diversion, pid_t tid)
{
	struct region region;

	diversion->maps = proc_maps(tid);
	for (char *rest = diversion->maps; proc_next_region(&rest, &region);) {
		if (region.readable)
			g_array_append_val(diversion->regions, region);
	}
}

/* The part of a stack that is in use above @sp. The main thread's may have yet to grow that far. */
static struct range stack_above(struct diversion *diversion, const struct stopped_thread *thread,
				uint64_t sp)
{
	struct range stack = { sp, thread->control_block };
	const struct region *region, *last;

	if (stack.end - stack.start <= CHUNK_BYTES)
		return stack;
	/* That saves reading the map for most main threads. */
	stack.end = sp + memory_read_some(diversion->memory, sp, diversion->chunk, CHUNK_BYTES);
	if (stack.end > sp && stack.end < sp + CHUNK_BYTES)
		return stack;
	if (!diversion->maps)
		read_regions(diversion, thread->tid);
	region = (const struct region *)diversion->regions->data;
	last = region + diversion->regions->len;
	while (region < last && region->end <= sp)
		region++;
	if (region == last)
		return (struct range){};

	stack.start = MAX(sp, region->start);
	if (thread->control_block > stack.start && thread->control_block < region->end)
		return (struct range){ stack.start, thread->control_block };
	if (!strcmp(region->path, "[stack]"))
		return (struct range){ stack.start, region->end };
	while (region + 1 < last && region[1].start == region->end)
		region++;
	stack.end = MIN(region->end, sp + FOREIGN_STACK_BYTES);
	return stack;
}

/* A frame that is stale is diverted too, which does no harm. Adds each one's stack to @pending. */
static bool divert_frames(const struct diversion *diversion, struct range stack, GArray *pending)
{
	const size_t step = CHUNK_BYTES - sizeof(struct way_back) + sizeof(uint64_t);

	for (uint64_t start = stack.start; start < stack.end; start += step) {
		size_t size = memory_read_some(diversion->memory, start, diversion->chunk,
					       MIN(stack.end - start, CHUNK_BYTES));

		for (size_t at = 0; at + sizeof(struct way_back) <= size; at += sizeof(uint64_t)) {
			const struct way_back *frame = (const void *)(diversion->chunk + at);
			uint64_t pc;

			if (!is_way_back(frame))
				continue;
			g_array_append_val(pending, frame->sp);
			pc = detour_from(diversion, frame->pc);
			if (pc && !memory_write(diversion->memory,
						start + at + offsetof(struct way_back, pc), &pc,
						sizeof(pc)))
				return false;
		}
	}
	return true;
}

static bool was_searched(const GArray *searched, uint64_t address)
{
	for (unsigned int i = 0; i < searched->len; i++) {
		const struct range *range = &g_array_index(searched, struct range, i);

		if (address >= range->start && address <= range->end)
			return true;
	}
	return false;
}

static bool divert_thread(struct diversion *diversion, struct stopped_thread *thread)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) searched = g_array_new(false, false, sizeof(struct range));
	uint64_t pc = detour_from(diversion, thread->pc);

	if (pc && !inject_set_pc(thread, pc))
		return false;
	g_array_append_val(pending, thread->sp);
	for (unsigned int i = 0; i < pending->len; i++) {
		/* A borrowed thread's last instruction has the pc on top of the stack. */
		uint64_t sp =
			(g_array_index(pending, uint64_t, i) - offsetof(struct way_back, pc)) & -8;
		struct range stack;

		if (was_searched(searched, sp))
			continue;
		stack = stack_above(diversion, thread, sp);
		if (!divert_frames(diversion, stack, pending))
			return false;
		stack = (struct range){ sp, MAX(stack.end, sp) };
		g_array_append_val(searched, stack);
	}
	return true;
}

bool threads_divert(GArray *threads, int memory, const GArray *detours, uint64_t text,
		    uint64_t area)
{
	g_autoptr(GArray) regions = g_array_new(false, false, sizeof(struct region));
	g_autofree uint8_t *chunk = g_malloc(CHUNK_BYTES);
	struct diversion diversion = { .memory = memory,
				       .detours = detours,
				       .text = text,
				       .area = area,
				       .chunk = chunk,
				       .regions = regions };
	bool done = true;

	for (unsigned int i = 0; done && detours->len && i < threads->len; i++)
		done = divert_thread(&diversion, &g_array_index(threads, struct stopped_thread, i));
	g_free(diversion.maps);
	return done;
}
