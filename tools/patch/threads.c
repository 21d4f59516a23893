// SPDX-License-Identifier: MIT
/*
 * Gets stopped threads out of the way of edits. A thread may also be about to go back there, from a
 * signal handler or from a call that it was borrowed for.
 */
#include <stdlib.h>

#include "tools/inject/frames.h"
#include "tools/patch/text.h"
#include "tools/util/memory.h"

struct diversion {
	int memory;
	const GArray *detours;
	uint64_t text, area;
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

/* A frame that is stale is diverted too, which does no harm. */
static bool divert_frame(uint64_t pc, uint64_t address, void *context)
{
	const struct diversion *diversion = context;
	uint64_t copy = detour_from(diversion, pc);

	return !copy || memory_write(diversion->memory, address, &copy, sizeof(copy));
}

bool threads_divert(GArray *threads, int memory, const GArray *detours, uint64_t text,
		    uint64_t area)
{
	struct diversion diversion = { memory, detours, text, area };
	struct stopped_thread *first = (struct stopped_thread *)threads->data;

	if (!detours->len || !threads->len)
		return true;
	for (struct stopped_thread *thread = first; thread < first + threads->len; thread++) {
		uint64_t pc = detour_from(&diversion, thread->pc);

		if (pc && !inject_set_pc(thread, pc))
			return false;
	}
	return frames_visit(memory, first, threads->len, divert_frame, &diversion);
}
