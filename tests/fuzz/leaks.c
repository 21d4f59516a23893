// SPDX-License-Identifier: MIT
/* LeakSanitizer traces its own process, which it cannot do while a test has strace on it. */
#include "tools/util/proc.h"

#include <sanitizer/lsan_interface.h>
#include <unistd.h>

int __lsan_is_turned_off(void)
{
	return proc_status_number(getpid(), "TracerPid") > 0;
}
