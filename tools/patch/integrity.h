/* SPDX-License-Identifier: MIT */
/* Modules that hash their own code in memory, and refuse to work if it has changed. */
#ifndef TOOLS_PATCH_INTEGRITY_H
#define TOOLS_PATCH_INTEGRITY_H

#include "tools/symbols/symbols.h"

bool integrity_is_checked(struct binary *binary);

#endif
