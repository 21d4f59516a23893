// SPDX-License-Identifier: MIT
/* Threads are borrowed on x86-64 only. */
#include "tools/inject/call.h"
#include "tools/util/message.h"

bool call_make(const struct target *target, G_GNUC_UNUSED struct call *call, GError **error)
{
	return fail(
		error,
		"process %d has not loaded libpercall, and on arm64 percall cannot load it from "
		"outside; rebuild with -finstrument-functions and -lpercall, or use --mode sample",
		target->pid);
}
