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

static void *mapped(void *result, const void *start, size_t size)
{
	if (start && result == start)
		percall_patch_remapped(start, size);
	return result;
}

PRELOAD_NEXT(mmap)

PRELOAD_EXPORT void *mmap(void *start, size_t size, int protection, int flags, int fd, off_t offset)
{
	return mapped(next_mmap()(start, size, protection, flags, fd, offset), start, size);
}

/* It is the same function in libc, but another library may stand in for one and call the other. */
PRELOAD_NEXT(mmap64)

PRELOAD_EXPORT void *mmap64(void *start, size_t size, int protection, int flags, int fd,
			    off_t offset)
{
	return mapped(next_mmap64()(start, size, protection, flags, fd, offset), start, size);
}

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
