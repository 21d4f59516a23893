// SPDX-License-Identifier: MIT
/* The hooks that -finstrument-functions calls. These stand in for libc's, which do nothing. */
#include "lib/probe/hooks.h"
#include "lib/probe/probe.h"

static struct record_way hooks = {
	.match = RECORD_MATCH_KEY,
	.rehearse = percall_hooks_rehearse,
	.meet = percall_hooks_bind,
};

PROBE void __cyg_profile_func_enter(void *function, void *caller)
{
	if (!record_try_enter((uintptr_t)function, CALLER_SP))
		percall_record_enter(&hooks, (uintptr_t)function, CALLER_SP, CALLER_PC,
				     (uintptr_t)caller);
}

PROBE void __cyg_profile_func_exit(void *function, void *caller)
{
	(void)caller;
	if (!record_try_exit_key((uintptr_t)function, CALLER_SP))
		percall_record_exit(&hooks, (uintptr_t)function, CALLER_SP, record_exit_timer());
}
