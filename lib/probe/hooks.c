// SPDX-License-Identifier: MIT
/* The hooks that -finstrument-functions calls. These stand in for libc's, which do nothing. */
#include "lib/probe/hooks.h"
#include "lib/probe/probe.h"

static struct record_way hooks = {
	.match = RECORD_MATCH_KEY,
	.rehearse = percall_hooks_rehearse,
	.meet = percall_hooks_bind,
};

static RECORD_PROBE void enter_slowly(uintptr_t key, uintptr_t sp, uintptr_t probe,
				      uintptr_t caller)
{
	percall_record_enter(&hooks, key, sp, probe, caller);
}

static RECORD_PROBE void exit_slowly(uintptr_t key, uintptr_t sp, uintptr_t timer, uintptr_t)
{
	percall_record_exit(&hooks, key, sp, timer);
}

PROBE void __cyg_profile_func_enter(void *function, void *caller)
{
	if (!record_try_enter((uintptr_t)function, CALLER_SP))
		percall_own_stack_call((uintptr_t)function, CALLER_SP, enter_slowly, CALLER_PC,
				       (uintptr_t)caller);
}

PROBE void __cyg_profile_func_exit(void *function, void *caller)
{
	(void)caller;
	if (!record_try_exit_key((uintptr_t)function, CALLER_SP))
		percall_own_stack_call((uintptr_t)function, CALLER_SP, exit_slowly,
				       record_exit_timer(), 0);
}
