/* SPDX-License-Identifier: MIT */
/* Getting the kernel's leave to write to a process's code, and saying why there is none. */
#ifndef TOOLS_PATCH_ACCESS_H
#define TOOLS_PATCH_ACCESS_H

#include "tools/patch/target.h"

/* Opens the memory of a process that "run" has started. A refusal names cause and cure. */
int access_open_launched(pid_t pid, GError **error);

/* Whether probes will get into the tool's @child, which has yet to exec. */
bool access_try(pid_t child, GError **error);

/*
 * Lets memory_write() write to the code of @target until access_release(). Where the kernel wants a
 * tracer for that, this stops one thread: the one that waits for us anyway, if there is one.
 */
bool access_hold(struct target *target, GError **error);
void access_release(struct target *target);

#endif
