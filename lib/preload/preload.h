/* SPDX-License-Identifier: MIT */
#ifndef LIB_PRELOAD_PRELOAD_H
#define LIB_PRELOAD_PRELOAD_H

#include <dlfcn.h>

/* Everything else in the preload library is hidden. */
#define PRELOAD_EXPORT __attribute__((visibility("default")))

/*
 * Defines next_@name(), which returns the function that ours stands in for. It is looked up at
 * load, since dlsym() is not safe after vfork() or in a signal handler; or at the first call, if
 * that comes from another library's constructor.
 */
#define PRELOAD_NEXT(name)                                              \
	static typeof(name) *next_##name(void)                          \
	{                                                               \
		static typeof(name) *next;                              \
                                                                        \
		if (!next)                                              \
			next = dlsym(RTLD_NEXT, #name);                 \
		return next;                                            \
	}                                                               \
	__attribute__((constructor)) static void find_next_##name(void) \
	{                                                               \
		next_##name();                                          \
	}

#endif
