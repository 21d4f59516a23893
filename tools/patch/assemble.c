// SPDX-License-Identifier: MIT
#include "tools/patch/assemble.h"

#include <string.h>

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

void put_call_probe(struct plan *plan, enum patch_probe probe)
{
	PUT(plan, 0xff, 0x15); /* call *probe(%rip) */
	put_distance(plan, probe * sizeof(uint64_t));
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

	if (last && last->place >> PATCH_ROW_SHIFT == here(plan))
		*last = row;
	else if (!last || last->origin != row.origin ||
		 (last->place ^ row.place) % (1 << PATCH_ROW_SHIFT))
		g_array_append_val(plan->rows, row);
}
