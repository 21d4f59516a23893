// SPDX-License-Identifier: MIT
#include "lib/confine/confine.h"

#include "lib/confine/calls.h"
#include "lib/link/wire.h"
#include "lib/record/own_stack.h"
#include "lib/record/record.h"
#include "lib/sample/timer.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* A filter that only refuses calls does not end the recording, which does without them. */
static bool can_kill(const struct sock_fprog *filter)
{
	for (unsigned int i = 0; filter && filter->filter && i < filter->len; i++) {
		const struct sock_filter *step = &filter->filter[i];
		uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;

		if (BPF_CLASS(step->code) == BPF_RET &&
		    (BPF_RVAL(step->code) != BPF_K || action == SECCOMP_RET_KILL_PROCESS ||
		     action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP))
			return true;
	}
	return false;
}

/* With no @filter, the mode is strict. */
static bool kills(const struct sock_fprog *filter, unsigned int callers)
{
	return !filter || percall_fatal_call(filter->filter, filter->len, callers);
}

/* The filter outlasts an exec, and the tool may not be able to read it; so the link goes too. */
static void give_way(const struct sock_fprog *filter)
{
	int saved_errno = errno;

	percall_record_confined();
	if ((kills(filter, PERCALL_FOR_TIMERS) && percall_sample_stop()) ||
	    kills(filter, PERCALL_FOR_LINK | PERCALL_FOR_PROBES))
		percall_link_close();
	errno = saved_errno;
}

static void before(bool strict, bool filtered, long filter)
{
	const struct sock_fprog *program = filtered ? (const void *)filter : NULL;
	bool fatal = strict || can_kill(program);

	/* To bring a probe to its end before a signal handler runs, signals must be blocked. */
	if (fatal || (program && program->filter &&
		      !percall_call_is_allowed(program->filter, program->len, SYS_rt_sigprocmask)))
		percall_own_stack_enable(false);
	if (fatal)
		give_way(strict ? NULL : program);
}

void percall_confine_prctl(int option, int mode, long filter)
{
	if (option == PR_SET_SECCOMP)
		before(mode == SECCOMP_MODE_STRICT, mode == SECCOMP_MODE_FILTER, filter);
}

void percall_confine_syscall(long number, int first, int second, long third)
{
	if (number == SYS_prctl)
		percall_confine_prctl(first, second, third);
	/* Strict mode with flags is how libseccomp asks whether the call exists. */
	if (number == SYS_seccomp)
		before(first == SECCOMP_SET_MODE_STRICT && !second,
		       first == SECCOMP_SET_MODE_FILTER, third);
}
