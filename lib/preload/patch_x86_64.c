// SPDX-License-Identifier: MIT
#include "lib/patch/area.h"

__attribute__((constructor)) static void patch_modules(void)
{
	percall_patch_modules();
}
