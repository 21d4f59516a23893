/* SPDX-License-Identifier: MIT */
/* What the files of the in-process side share. */
#ifndef LIB_PATCH_INTERNAL_H
#define LIB_PATCH_INTERNAL_H

#include "lib/patch/area.h"

#include <stdbool.h>
#include <stddef.h>

static inline bool area_holds(const struct patch_area *area, uintptr_t pc)
{
	return pc - (uintptr_t)area < area->order.code_end;
}

static inline const struct patch_row *area_rows(const struct patch_area *area)
{
	return (const void *)((const char *)area + area->order.code_end);
}

/* The area whose code holds @pc, or NULL. */
static inline const struct patch_area *area_at(uintptr_t pc)
{
	const struct patch_area *area = __atomic_load_n(&percall_patch_areas, __ATOMIC_ACQUIRE);

	while (area && !area_holds(area, pc))
		area = area->next;
	return area;
}

void percall_patch_set_probes(struct patch_area *area);

/* Fills in @area's image and fde, and returns the size of the image. */
size_t percall_patch_describe(struct patch_area *area);
void percall_patch_tell_debugger(const struct patch_area *area, size_t image_size);

struct unwind_bases {
	void *text, *data, *function;
};

const void *percall_patch_find_fde(void *pc, struct unwind_bases *bases,
				   const void *(*next)(void *, struct unwind_bases *));

#endif
