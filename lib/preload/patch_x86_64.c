// SPDX-License-Identifier: MIT
/* Has the program patched before any of its code runs. */
#include "lib/patch/area.h"
#include "lib/preload/preload.h"

#include <stdbool.h>

__attribute__((constructor)) static void patch_once(void)
{
	static bool done;

	if (done)
		return;
	done = true;
	percall_patch_modules();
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
