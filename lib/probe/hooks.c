// SPDX-License-Identifier: MIT
/* The hooks that -finstrument-functions calls. These stand in for libc's, which do nothing. */
#include "lib/probe/probe.h"

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

/* Through pointers, as a program reaches them through its linkage table. */
static void (*volatile enter_hook)(void *, void *) = __cyg_profile_func_enter;
static void (*volatile exit_hook)(void *, void *) = __cyg_profile_func_exit;

static void rehearse(unsigned long steps)
{
	enter_hook(rehearse, __builtin_return_address(0));
	record_burn(steps);
	exit_hook(rehearse, __builtin_return_address(0));
	percall_barrier();
}

static struct record_way hooks = { .match = RECORD_MATCH_KEY, .rehearse = rehearse };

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
		percall_record_exit(&hooks, (uintptr_t)function, CALLER_SP);
}
