// SPDX-License-Identifier: MIT
/* Shows libpercall what the program does to pages that may hold patched code. */
#include "lib/patch/pages.h"
#include "lib/preload/preload.h"

#include <stdarg.h>
#include <sys/mman.h>

PRELOAD_NEXT(mprotect)

PRELOAD_EXPORT int mprotect(void *start, size_t size, int protection)
{
	int result;

	if (protection & PROT_WRITE)
		percall_patch_will_write(start, size);
	result = next_mprotect()(start, size, protection);
	if (!result && protection & PROT_EXEC)
		percall_patch_remapped(start, size);
	return result;
}

PRELOAD_NEXT(mmap)

PRELOAD_EXPORT void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *result = next_mmap()(start, size, protection, flags, fd, offset);

	if (start && result == start)
		percall_patch_remapped(start, size);
	return result;
}

PRELOAD_EXPORT typeof(mmap) mmap64 __attribute__((alias("mmap"), nothrow, leaf));

PRELOAD_NEXT(mremap)

PRELOAD_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	void *place = NULL, *result;
	va_list list;

	va_start(list, flags);
	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))
		place = va_arg(list, void *);
	va_end(list);
	result = next_mremap()(old, old_size, size, flags, place);
	if (place && result == place)
		percall_patch_remapped(place, size);
	return result;
}
