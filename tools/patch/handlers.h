/* SPDX-License-Identifier: MIT */
/* Puts libpercall before the signal handlers of a running process, and takes it away again. */
#ifndef TOOLS_PATCH_HANDLERS_H
#define TOOLS_PATCH_HANDLERS_H

#include "tools/patch/target.h"

/* Has @target call percall_patch_signals(). A process that "run" starts does so by itself. */
bool handlers_set(const struct target *target, enum patch_signals state, GError **error);

#endif
