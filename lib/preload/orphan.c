// SPDX-License-Identifier: MIT
/*
 * The tool adopts the program's orphans, to know when the last has ended. Many a watchdog waits for
 * its parent to become process 1, and would wait for ever.
 */
#include "lib/preload/orphan.h"
#include "lib/link/wire.h"
#include "lib/preload/preload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

PRELOAD_NEXT(getppid)

static pid_t tool_pid = -1, launched_pid;

void hide_adoption(bool launched)
{
	tool_pid = strtol(strstr(percall_link_variable(), "/proc/") + strlen("/proc/"), NULL, 10);
	launched_pid = launched ? getpid() : 0;
}

PRELOAD_EXPORT pid_t getppid(void)
{
	pid_t parent = next_getppid()();

	return parent == tool_pid && getpid() != launched_pid ? 1 : parent;
}
