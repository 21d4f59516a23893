/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_INJECT_MOMENT_H
#define TOOLS_INJECT_MOMENT_H

#include "tools/inject/target.h"
#include "tools/inject/thread.h"

/* A thread, stopped where it could as well have called dlopen() itself. */
struct moment {
	struct stopped_thread thread;
	struct user_regs_struct registers;
};

/* The caller resumes the thread. */
bool moment_find(const struct target *target, struct moment *moment, GError **error);

#endif
