// SPDX-License-Identifier: MIT
/* Shows libpercall the seccomp filters that a program gives itself. */
#include "lib/confine/confine.h"
#include "lib/preload/preload.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

PRELOAD_NEXT(prctl)

PRELOAD_EXPORT int prctl(int option, ...)
{
	va_list list;
	long a[4];

	va_start(list, option);
	for (int i = 0; i < 4; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	percall_confine_prctl(option, (int)a[0], a[1]);
	return next_prctl()(option, a[0], a[1], a[2], a[3]);
}

PRELOAD_NEXT(syscall)

/* With its arguments named, the last call is a jump, which a raw vfork or clone needs. */
PRELOAD_EXPORT long pass_syscall(long number, long a, long b, long c, long d, long e,
				 long f) __asm__("syscall");

long pass_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	percall_confine_syscall(number, (int)a, (int)b, c);
	return next_syscall()(number, a, b, c, d, e, f);
}
