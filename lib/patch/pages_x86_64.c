// SPDX-License-Identifier: MIT
#include "lib/patch/pages.h"
#include "lib/counter/sys.h"
#include "lib/patch/internal.h"
#include "lib/patch/requests.h"
#include "lib/record/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The program has made code writable, so it may mean to discard changes of its own. */
static bool rewrites_code;

static struct patch_range pages_of(uintptr_t start, size_t size)
{
	return (struct patch_range){ start & -(uintptr_t)PATCH_PAGE,
				     (start + size + PATCH_PAGE - 1) & -(uintptr_t)PATCH_PAGE };
}

static struct patch_range range_of(const struct patch_area *area)
{
	return pages_of((uintptr_t)area,
			area->order.code_end + area->order.nr_rows * sizeof(struct patch_row));
}

static bool overlap(struct patch_range a, struct patch_range b)
{
	return a.start < b.end && b.start < a.end;
}

static const struct patch_area *first_area(void)
{
	return __atomic_load_n(&percall_patch_areas, __ATOMIC_ACQUIRE);
}

/* Whether @range touches the module of @area. An area outlives its module, which may be gone. */
static bool find_module(const struct patch_area *area, struct patch_range range,
			struct dl_find_object *module)
{
	return overlap(range,
		       (struct patch_range){ area->order.module_start, area->order.module_end }) &&
	       !_dl_find_object((void *)area->order.module_start, module);
}

/* Makes *@first the lowest range that overlaps @range. */
static void consider(struct patch_range *first, struct patch_range range, struct patch_range other)
{
	if (overlap(range, other) && other.start < first->start)
		*first = other;
}

static void consider_code(struct patch_range *first, struct patch_range range,
			  const struct dl_find_object *module)
{
	const ElfW(Ehdr) *file = module->dlfo_map_start;
	const ElfW(Phdr) * segments;

	if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
	    file->e_phoff + file->e_phnum * sizeof(*segments) > PATCH_PAGE)
		return;
	segments = (const void *)((const char *)file + file->e_phoff);
	for (size_t i = 0; i < file->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & (PF_X | PF_W)) == PF_X)
			consider(first, range,
				 pages_of(module->dlfo_link_map->l_addr + segments[i].p_vaddr,
					  segments[i].p_filesz));
}

/* Returns the tool's result, or 0 if @range is none of its business. */
static int tell_tool(enum patch_request_kind kind, struct patch_range range)
{
	const struct percall_link_message request = { .data = &range, .size = sizeof(range) };
	struct patch_range code = { range.end, range.end };
	struct dl_find_object module;

	for (const struct patch_area *area = first_area(); area; area = area->next)
		if (find_module(area, range, &module))
			consider_code(&code, range, &module);
	return code.start < range.end ? percall_link_request(kind, &request, NULL) : 0;
}

void percall_patch_will_write(const void *start, size_t size)
{
	if (tell_tool(PATCH_WILL_WRITE, pages_of((uintptr_t)start, size)) > 0)
		rewrites_code = true;
}

void percall_patch_remapped(const void *start, size_t size)
{
	tell_tool(PATCH_REMAPPED, pages_of((uintptr_t)start, size));
}

/* The first pages within @range that must stay; or none, at its end. */
static struct patch_range first_to_keep(struct patch_range range)
{
	struct patch_range first = { range.end, range.end };
	struct dl_find_object module;

	for (const struct patch_area *area = first_area(); area; area = area->next) {
		consider(&first, range, range_of(area));
		/* The loader unmaps a module a moment before it forgets it. */
		if (!rewrites_code && find_module(area, range, &module) &&
		    _r_debug.r_state != RT_DELETE)
			consider_code(&first, range, &module);
	}
	return first;
}

/*
 * Discarded code would come back from its file just as it was, so a program that has not changed
 * it cannot tell that it was kept.
 */
struct discard {
	struct patch_range rest;
	int advice;
	long result;
};

static void discard_around_code(void *context)
{
	struct discard *discard = context;
	struct patch_range rest = discard->rest;

	if (rewrites_code)
		percall_patch_will_write((void *)rest.start, rest.end - rest.start);

	/* The kernel goes on past a hole too, and reports it at the end. */
	while (rest.start < rest.end && (!discard->result || discard->result == -ENOMEM)) {
		struct patch_range kept = first_to_keep(rest);

		if (kept.start > rest.start)
			discard->result = percall_syscall(SYS_madvise, rest.start,
							  kept.start - rest.start, discard->advice)
						  ?: discard->result;
		rest.start = kept.end;
	}
}

static bool may_hold_code(struct patch_range range)
{
	for (const struct patch_area *area = first_area(); area; area = area->next) {
		struct patch_range module = { area->order.module_start, area->order.module_end };

		if (overlap(range, module) || overlap(range, range_of(area)))
			return true;
	}
	return false;
}

bool percall_patch_advise(uintptr_t start, size_t size, int advice, long *result)
{
	struct discard discard = { pages_of(start, size), advice, 0 };

	if (discard.rest.start != start || discard.rest.end <= start ||
	    !may_hold_code(discard.rest))
		return false;
	/* Under a seccomp filter, no call but the program's own is safe to make. */
	if (percall_process_confined || !percall_shield(discard_around_code, &discard))
		discard_around_code(&discard);
	*result = discard.result;
	return true;
}
