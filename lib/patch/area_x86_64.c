// SPDX-License-Identifier: MIT
/* Maps areas for the tool, which is all that it cannot do from outside. */
#include "lib/patch/internal.h"
#include "lib/record/record.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REACH (1UL << 31)
#define STRIDE (2UL << 20)
#define LOWEST (1UL << 20) /* so that a null pointer with an offset still faults */

/* Programs and sanitizers interpose mmap(), and it may be too early to call them. */
static uintptr_t map_at(uintptr_t address, size_t size, long protection, long flags)
{
	long result = syscall(SYS_mmap, address, size, protection,
			      MAP_PRIVATE | MAP_ANONYMOUS | flags, -1L, 0L);

	return result == -1 ? 0 : result;
}

/* Executable from the start: under MemoryDenyWriteExecute no mapping may become so later. */
static uintptr_t try_at(uintptr_t hint, size_t size, uintptr_t low, uintptr_t high)
{
	uintptr_t address = map_at(hint, size, PROT_READ | PROT_EXEC, 0);

	if (address >= low && address <= high)
		return address;
	if (address)
		syscall(SYS_munmap, address, size);
	return 0;
}

/* Below the module if possible. Above a program lies its heap, so there go as far as can be. */
static uintptr_t map_near(const struct patch_order *order, size_t size)
{
	uintptr_t start = order->module_start / PATCH_PAGE * PATCH_PAGE, address = 0;
	uintptr_t low = order->module_end > REACH ? order->module_end - REACH + LOWEST : LOWEST;
	uintptr_t high = start + REACH - STRIDE - size;

	for (uintptr_t end = start; !address && end >= low + size; end -= STRIDE) {
		address = try_at(end - size, size, low, high);
		if (end < STRIDE)
			break;
	}
	for (uintptr_t at = high; !address && at > order->module_end; at -= STRIDE)
		address = try_at(at, size, low, high);
	return address;
}

static uintptr_t reserve(const struct patch_order *order)
{
	size_t size = order->code_end + order->nr_rows * sizeof(struct patch_row);
	struct patch_area *area;
	size_t image_size;

	size += -size % PATCH_PAGE;
	area = (struct patch_area *)map_near(order, size);
	if (!area)
		return 0;
	if (!map_at((uintptr_t)area, PATCH_CODE_START, PROT_READ | PROT_WRITE, MAP_FIXED)) {
		syscall(SYS_munmap, area, size);
		return 0;
	}
	area->order = *order;
	area->next = percall_patch_areas;
	percall_patch_set_probes(area);
	image_size = percall_patch_describe(area);
	syscall(SYS_mprotect, area, (size_t)PATCH_CODE_START, PROT_READ);
	percall_record_probe_range((uintptr_t)area, (uintptr_t)area + order->code_end);
	percall_record_probe_origin(percall_patch_origin);
	percall_patch_tell_debugger(area, image_size);
	__atomic_store_n(&percall_patch_areas, area, __ATOMIC_RELEASE);
	return (uintptr_t)area;
}

/* One at a time: under "run" the loader's lock is held, and ptrace admits one tool. */
uintptr_t percall_patch_reserve(uint64_t identity, uint64_t module_start, uint64_t module_end,
				uint64_t code_end, uint64_t nr_rows)
{
	const struct patch_order order = { identity, module_start, module_end, code_end, nr_rows };
	int saved_errno = errno;
	uintptr_t area = reserve(&order);

	errno = saved_errno;
	return area;
}
