// SPDX-License-Identifier: MIT
#include "lib/patch/internal.h"

const struct patch_area *percall_patch_areas;

uintptr_t percall_patch_origin(uintptr_t pc)
{
	const struct patch_area *area = area_at(pc);
	const struct patch_row *row;

	if (!area)
		return 0;
	row = area_rows(area);
	for (size_t count = area->order.nr_rows; count > 1; count -= count / 2) {
		if (row[count / 2].place >> PATCH_ROW_SHIFT <= pc - (uintptr_t)area)
			row += count / 2;
	}
	return row->place & PATCH_ROW_PROBE || !row->origin ? 0 : (uintptr_t)area + row->origin;
}
