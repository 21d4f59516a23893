/* SPDX-License-Identifier: MIT */
/* What the files of the in-process side share. */
#ifndef LIB_PATCH_INTERNAL_H
#define LIB_PATCH_INTERNAL_H

#include "lib/patch/area.h"

#include <percall/arch.h>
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

PERCALL_INLINE bool module_holds(const struct patch_area *area, uintptr_t address)
{
	return area && address >= area->order.module_start && address < area->order.module_end;
}

/* The newest area whose module holds @address, or NULL. */
static inline const struct patch_area *area_of_module(uintptr_t address)
{
	const struct patch_area *area = __atomic_load_n(&percall_patch_areas, __ATOMIC_ACQUIRE);

	while (area && !module_holds(area, address))
		area = area->next;
	return area;
}

#define is_between(address, start, end) \
	((address) - (uintptr_t)(start) < (uintptr_t)(end) - (uintptr_t)(start))

/* From the linker. All of this library's code comes before its data. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

static inline bool is_own_code(uintptr_t address)
{
	return is_between(address, __ehdr_start, &percall_patch_areas);
}

/* With a shadow stack, no return address may be changed. */
static inline bool has_shadow_stack(void)
{
	uintptr_t pointer = 0;

	__asm__ __volatile__("rdsspq %0" : "+r"(pointer));
	return pointer;
}

/* Where the 32-bit distance at @field leads. */
PERCALL_INLINE uintptr_t far_end(const uint8_t *field)
{
	int32_t distance;

	__builtin_memcpy(&distance, field, sizeof(distance));
	return (uintptr_t)field + sizeof(distance) + distance;
}

/* The row for @pc, which is in the code of @area. */
const struct patch_row *percall_patch_row(const struct patch_area *area, uintptr_t pc);

/* Where the program's instruction at @pc can run: its copy if a jump lies over it, else @pc. */
uintptr_t percall_patch_copy_of(uintptr_t pc);

/* Whether @pc starts a stretch of trampoline that stands for @origin, and has pushed nothing. */
bool percall_patch_stands_for(uintptr_t pc, uintptr_t origin);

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
