// SPDX-License-Identifier: MIT
#include "lib/patch/internal.h"

const struct patch_area *percall_patch_areas;

const struct patch_row *percall_patch_row(const struct patch_area *area, uintptr_t pc)
{
	const struct patch_row *row = area_rows(area);

	for (size_t count = area->order.nr_rows; count > 1; count -= count / 2) {
		if (row[count / 2].place >> PATCH_ROW_SHIFT <= pc - (uintptr_t)area)
			row += count / 2;
	}
	return row;
}

uintptr_t percall_patch_origin(uintptr_t pc)
{
	const struct patch_area *area = area_at(pc);
	const struct patch_row *row = area ? percall_patch_row(area, pc) : NULL;

	return !row || row->place & PATCH_ROW_PROBE || !row->origin ? 0
								    : (uintptr_t)area + row->origin;
}

bool percall_patch_stands_for(uintptr_t pc, uintptr_t origin)
{
	const struct patch_area *area = area_at(pc);
	const struct patch_row *row = area ? percall_patch_row(area, pc) : NULL;

	return row && !(row->place & PATCH_ROW_WORDS) && row->origin &&
	       (uintptr_t)area + row->origin == origin &&
	       row->place >> PATCH_ROW_SHIFT == pc - (uintptr_t)area;
}

/* Rows are in the order of the trampolines. Few signal handlers ask, so that will do. */
uintptr_t percall_patch_copy_of(uintptr_t pc)
{
	const struct patch_area *area = area_of_module(pc);

	for (size_t i = 0; area && i < area->order.nr_rows; i++) {
		const struct patch_row *row = &area_rows(area)[i];

		if (row->place & PATCH_ROW_MOVED && (uintptr_t)area + row->origin == pc)
			return (uintptr_t)area + (row->place >> PATCH_ROW_SHIFT);
	}
	return pc;
}
