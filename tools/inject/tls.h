/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_INJECT_TLS_H
#define TOOLS_INJECT_TLS_H

#include "tools/inject/inject.h"

/* Makes sure that every thread of @pid has the thread-local variables of a new dlopen() @handle. */
bool tls_repair(pid_t pid, uint64_t handle, GError **error);

#endif
