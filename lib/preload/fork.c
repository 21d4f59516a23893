// SPDX-License-Identifier: MIT
/* _Fork() is made for signal handlers, and runs none of pthread_atfork()'s functions. */
#include "lib/preload/preload.h"
#include "lib/record/record.h"

#include <unistd.h>

PRELOAD_NEXT(_Fork)

PRELOAD_EXPORT pid_t _Fork(void)
{
	pid_t pid;

	percall_record_before_fork();
	pid = next__Fork()();
	if (pid)
		percall_record_after_fork();
	else
		percall_record_in_child();
	return pid;
}
