// SPDX-License-Identifier: MIT
/* Has the program patched before any of its code runs. */
#include "lib/link/link.h"
#include "lib/patch/area.h"
#include "lib/preload/preload.h"

#include <stdbool.h>

__attribute__((constructor)) static void patch_once(void)
{
	static bool done;

	/* The link is not to be found yet if a library starts before libc. */
	if (done || !percall_link_present())
		return;
	done = true;
	percall_patch_modules();
	percall_patch_signals(PATCH_SIGNALS_ON);
}

/*
 * A preloaded library's constructors run after those of the program's libraries. But the start-up
 * code of every library calls this first, if it is defined. A program built with -pg has its own.
 */
PRELOAD_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
	patch_once();
}
