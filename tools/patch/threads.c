// SPDX-License-Identifier: MIT
/* Gets stopped threads out of the way of edits. */
#include <stdlib.h>
#include <unistd.h>

#include "tools/inject/inject.h"
#include "tools/patch/text.h"

#define STACK_BYTES (64 << 10) /* the most that a signal handler is taken to have used */
#define MAX_STACKS 4
#define USER_CS 0x33

/* The end of the general registers in a signal frame: struct sigcontext in the kernel's ABI. */
struct interrupted {
	uint64_t sp, pc, flags;
	uint16_t cs, gs, fs, ss;
};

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

/* Bit 1 of the flags is always set, and in user mode so is the interrupt flag. */
static bool is_signal_frame(const struct interrupted *frame)
{
	return frame->cs == USER_CS && !frame->gs && !frame->fs && !(frame->flags >> 22) &&
	       (frame->flags & 0x202) == 0x202;
}

/*
 * A frame that is stale is diverted too, which does no harm. Sets *@sp to the stack that a handler
 * on an alternate one has left, or to 0.
 */
static bool divert_frames(const struct diversion *diversion, uint64_t *sp, uint8_t *stack)
{
	uint64_t start = *sp & ~7ULL;
	ssize_t size = pread(diversion->memory, stack, STACK_BYTES, start);

	*sp = 0;
	for (ssize_t at = 0; at + (ssize_t)sizeof(struct interrupted) <= size; at += 8) {
		const struct interrupted *frame = (const struct interrupted *)(stack + at);
		uint64_t pc;

		if (!is_signal_frame(frame))
			continue;
		if (!*sp && frame->sp - start >= (uint64_t)size)
			*sp = frame->sp;
		pc = detour_from(diversion, frame->pc);
		if (pc && pwrite(diversion->memory, &pc, sizeof(pc),
				 start + at + offsetof(struct interrupted, pc)) != sizeof(pc))
			return false;
	}
	return true;
}

bool threads_divert(GArray *threads, int memory, const GArray *detours, uint64_t text,
		    uint64_t area)
{
	const struct diversion diversion = { memory, detours, text, area };
	g_autofree uint8_t *stack = g_malloc(STACK_BYTES);

	for (unsigned int i = 0; detours->len && i < threads->len; i++) {
		struct stopped_thread *thread = &g_array_index(threads, struct stopped_thread, i);
		uint64_t pc = detour_from(&diversion, thread->pc), sp = thread->sp;

		if (pc && !inject_set_pc(thread, pc))
			return false;
		for (int stacks = 0; sp && stacks < MAX_STACKS; stacks++) {
			if (!divert_frames(&diversion, &sp, stack))
				return false;
		}
	}
	return true;
}
