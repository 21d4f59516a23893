// SPDX-License-Identifier: MIT
/* LeakSanitizer traces its own process, which it cannot do while a test has strace on it. */
#include "tools/util/proc.h"

#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's name */
int __lsan_is_turned_off(void);

int __lsan_is_turned_off(void)
{
	return proc_status_number(getpid(), "TracerPid") > 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
