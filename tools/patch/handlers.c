// SPDX-License-Identifier: MIT
#include "tools/patch/handlers.h"

#include "tools/inject/inject.h"
#include "tools/inject/seccomp.h"
#include "tools/util/proc.h"

bool handlers_set(const struct target *target, enum patch_signals state, GError **error)
{
	pid_t pid = target->process->pid;
	struct seccomp_verdict verdict;
	struct inject_request request = { .args = { state } };
	uint64_t function;

	/* A JVM checks that its handlers are its own, and has no code that probes have moved. */
	if (target->libc_only)
		return true;
	verdict = seccomp_judge(pid, PERCALL_FOR_PROBES);
	function = inject_find_symbol(pid, "libpercall.so.0", "percall_patch_signals");

	/* A filter that is new and cannot be read may kill too. Handlers then stay as they are. */
	if (!function || verdict.fatal ||
	    (verdict.unknown && proc_status_number(pid, "Seccomp_filters") != target->filters))
		return true;
	return inject_calls(pid, target->image, function, &request, 1, error);
}
