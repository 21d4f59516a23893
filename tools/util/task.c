// SPDX-License-Identifier: MIT
#include "tools/util/task.h"

#include <time.h>
#include <unistd.h>

#include "tools/util/proc.h"

/* In /proc/PID/stat, counted from the state, which follows the name. */
#define START_TIME_FIELD 19

pid_t task_inner_id(pid_t id)
{
	g_autofree char *ids = proc_status(id, "NSpid");

	return ids ? g_ascii_strtoll(strrchr(ids, '\t') ?: ids, NULL, 10) : id;
}

time_t task_start_time(pid_t id)
{
	g_autofree char *stat = proc_read(id, "stat", NULL);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", -1) : NULL;
	struct timespec up;

	if (!fields || g_strv_length(fields) <= START_TIME_FIELD)
		return 0;
	clock_gettime(CLOCK_BOOTTIME, &up);
	return time(NULL) - up.tv_sec +
	       g_ascii_strtoll(fields[START_TIME_FIELD], NULL, 10) / sysconf(_SC_CLK_TCK);
}
