// SPDX-License-Identifier: MIT
/* What the macros of percall/scope.h call while a tool is recording. */
#include "lib/probe/probe.h"

static void (*volatile enter_site)(const struct percall_site *) = percall_site_enter;
static void (*volatile exit_site)(const struct percall_site *) = percall_site_exit;

static void rehearse(unsigned long steps)
{
	PERCALL_SITE_(site, "rehearsal", 0);

	enter_site(&site);
	record_burn(steps);
	exit_site(&site);
	percall_barrier();
}

static struct record_way macros = { .match = RECORD_MATCH_KEY, .rehearse = rehearse };

static RECORD_PROBE void enter_slowly(uintptr_t key, uintptr_t sp, uintptr_t probe, uintptr_t)
{
	percall_record_enter(&macros, key, sp, probe, 0);
}

static RECORD_PROBE void exit_slowly(uintptr_t key, uintptr_t sp, uintptr_t timer, uintptr_t)
{
	percall_record_exit(&macros, key, sp, timer);
}

static RECORD_PROBE void end_slowly(uintptr_t site, uintptr_t sp, uintptr_t, uintptr_t)
{
	percall_record_end(&macros, (const void *)site, sp);
}

PROBE void percall_site_enter(const struct percall_site *site)
{
	if (!record_try_enter(record_site_key(site), CALLER_SP))
		percall_own_stack_call(record_site_key(site), CALLER_SP, enter_slowly, CALLER_PC,
				       0);
}

PROBE void percall_site_exit(const struct percall_site *site)
{
	if (!record_try_exit_key(record_site_key(site), CALLER_SP))
		percall_own_stack_call(record_site_key(site), CALLER_SP, exit_slowly,
				       record_exit_timer(), 0);
}

PROBE void percall_site_end(const struct percall_site *site)
{
	uintptr_t key = record_top_key();
	const struct percall_site *open = (const void *)(key & ~RECORD_SITE);

	if (!(key & RECORD_SITE) || !(open->flags & PERCALL_SITE_BEGIN) ||
	    record_top_sp() != CALLER_SP)
		percall_own_stack_call((uintptr_t)site, CALLER_SP, end_slowly, 0, 0);
	else if (!record_try_exit_key(key, CALLER_SP))
		percall_own_stack_call(key, CALLER_SP, exit_slowly, record_exit_timer(), 0);
}
