// SPDX-License-Identifier: MIT
/* Probes make system calls, so recording ends before a program makes those fatal to itself. */
#include "lib/preload/preload.h"
#include "lib/record/record.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A filter that only refuses calls does no harm: the recorder does without. */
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

static void before(bool strict, bool filtered, long filter)
{
	if (strict || (filtered && can_kill((const void *)filter)))
		percall_record_confined();
}

static void before_prctl(long option, long mode, long filter)
{
	if (option == PR_SET_SECCOMP)
		before(mode == SECCOMP_MODE_STRICT, mode == SECCOMP_MODE_FILTER, filter);
}

PRELOAD_NEXT(prctl)

PRELOAD_EXPORT int prctl(int option, ...)
{
	va_list list;
	long a[4];

	va_start(list, option);
	for (int i = 0; i < 4; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	before_prctl(option, (int)a[0], a[1]);
	return next_prctl()(option, a[0], a[1], a[2], a[3]);
}

PRELOAD_NEXT(syscall)

/* With its arguments named, the last call is a jump, which a raw vfork or clone needs. */
PRELOAD_EXPORT long pass_syscall(long number, long a, long b, long c, long d, long e,
				 long f) __asm__("syscall");

long pass_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_prctl)
		before_prctl((int)a, (int)b, c);
	/* Strict mode with flags is how libseccomp asks whether the call exists. */
	if (number == SYS_seccomp)
		before((int)a == SECCOMP_SET_MODE_STRICT && !(int)b,
		       (int)a == SECCOMP_SET_MODE_FILTER, c);
	return next_syscall()(number, a, b, c, d, e, f);
}
