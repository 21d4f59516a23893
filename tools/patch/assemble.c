// SPDX-License-Identifier: MIT
#include "tools/patch/assemble.h"

#include <string.h>

#define CALL_BYTES 6
#define SYSCALL_BYTES 2

void put(struct plan *plan, const void *bytes, size_t size)
{
	g_array_append_vals(plan->area, bytes, size);
}

void put_alignment(struct plan *plan)
{
	while (here(plan) % sizeof(uint64_t))
		PUT(plan, 0xcc);
}

void put_distance(struct plan *plan, uint32_t to)
{
	int32_t distance = to - (here(plan) + sizeof(distance));

	put(plan, &distance, sizeof(distance));
}

void set_distance(struct plan *plan, uint32_t field, uint32_t to)
{
	int32_t distance = to - (field + sizeof(distance));

	memcpy(plan->area->data + field, &distance, sizeof(distance));
}

static void relocate(struct plan *plan, enum relocation_kind kind)
{
	struct relocation relocation = { here(plan), kind };

	g_array_append_val(plan->relocations, relocation);
}

void put_module_distance(struct plan *plan, uint64_t address, unsigned int trailing)
{
	relocate(plan, RELOCATE_DISTANCE);
	put_distance(plan, address - plan->base - trailing);
}

void put_pointer(struct plan *plan, enum relocation_kind kind, uint64_t value)
{
	relocate(plan, kind);
	put(plan, &value, sizeof(value));
}

void put_jump_probe(struct plan *plan, enum patch_probe probe)
{
	PUT(plan, 0xff, 0x25); /* jmp *probe(%rip) */
	put_distance(plan, probe * sizeof(uint64_t));
}

void put_row(struct plan *plan, uint32_t origin, unsigned int state)
{
	struct patch_row row = { here(plan) << PATCH_ROW_SHIFT | (state + (origin == PLAN_NONE)),
				 origin + 1 };
	struct patch_row *last =
		plan->rows->len ? &g_array_index(plan->rows, struct patch_row, plan->rows->len - 1)
				: NULL;

	/* A row that covers no code is kept only for its PATCH_ROW_MOVED. */
	if (last && last->place >> PATCH_ROW_SHIFT == here(plan) &&
	    !(last->place & PATCH_ROW_MOVED))
		*last = row;
	else if (!last || last->origin != row.origin ||
		 (last->place ^ row.place) % (1 << PATCH_ROW_SHIFT))
		g_array_append_val(plan->rows, row);
}

void put_probe_begin(struct plan *plan, uint32_t origin)
{
	put_row(plan, origin, PATCH_ROW_PROBE);
	PUT(plan, 0x48, 0x8d, 0x64, 0x24, 0x100 - PATCH_RED_ZONE); /* lea -128(%rsp), %rsp */
	put_pushed(plan, origin, 0);
}

void put_pushed(struct plan *plan, uint32_t origin, unsigned int words)
{
	put_row(plan, origin, PATCH_ROW_PROBE + PATCH_RED_ZONE / sizeof(uint64_t) + words);
}

void put_probe_end(struct plan *plan, uint32_t origin, enum patch_probe probe)
{
	PUT(plan, 0xff, 0x15); /* call *probe(%rip) */
	put_distance(plan, probe * sizeof(uint64_t));
	put_row(plan, origin, PATCH_ROW_PROBE);
}

void put_module_argument(struct plan *plan, uint32_t origin, unsigned int words, uint64_t address)
{
	PUT(plan, 0x68); /* push $distance */
	put_module_distance(plan, address, CALL_BYTES);
	put_pushed(plan, origin, words);
}

void put_area_argument(struct plan *plan, uint32_t origin, unsigned int words, uint32_t offset)
{
	PUT(plan, 0x68);
	put_distance(plan, offset - CALL_BYTES);
	put_pushed(plan, origin, words);
}

void put_probe(struct plan *plan, uint32_t origin, enum patch_probe probe, uint8_t number)
{
	put_probe_begin(plan, origin);
	PUT(plan, 0x6a, number); /* push $number */
	put_pushed(plan, origin, 1);
	put_probe_end(plan, origin, probe);
}

static void put_jump_back(struct plan *plan, uint32_t at)
{
	put_row(plan, at, PATCH_ROW_PROBE);
	PUT(plan, 0xe9);
	put_module_distance(plan, plan->base + at, 0);
}

void put_syscall_probe(struct plan *plan, uint32_t at, enum patch_caller caller)
{
	/* A thread that a signal handler sends to the system call must not miss the probe. */
	put_row(plan, at, PATCH_ROW_PROBE | PATCH_ROW_MOVED);
	put_probe(plan, at, PATCH_SYSCALL, caller);
	put_jump_back(plan, at);
	put_jump_back(plan, at + SYSCALL_BYTES);
}
