// SPDX-License-Identifier: MIT
/* Reads a task's account from /proc, where each file costs 10 to 30 microseconds. */
#include "tools/stat/account.h"
#include "tools/util/proc.h"

#include <time.h>

#define SWITCH_KINDS                                                    \
	(1U << PERCALL_EVENT_SWITCHES | 1U << PERCALL_EVENT_VOLUNTARY | \
	 1U << PERCALL_EVENT_INVOLUNTARY)

static char *read_file(pid_t tid, const char *name)
{
	g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);

	return proc_read(tid, path, NULL);
}

static void take_number(const char *text, const char *label, uint64_t *count)
{
	const char *at = text ? strstr(text, label) : NULL;

	if (at && strchr(at, ':'))
		*count = g_ascii_strtoull(strchr(at, ':') + 1, NULL, 10);
}

static void take_switches(uint64_t *counts, pid_t tid, unsigned int kinds)
{
	g_autofree char *sched = NULL, *status = NULL;

	if (kinds & (SWITCH_KINDS | 1U << PERCALL_EVENT_MIGRATIONS))
		sched = read_file(tid, "sched");
	take_number(sched, "\nse.nr_migrations", &counts[PERCALL_EVENT_MIGRATIONS]);
	take_number(sched, "\nnr_voluntary_switches", &counts[PERCALL_EVENT_VOLUNTARY]);
	take_number(sched, "\nnr_involuntary_switches", &counts[PERCALL_EVENT_INVOLUNTARY]);

	/* Not every kernel has the file above. */
	if (!sched && kinds & SWITCH_KINDS)
		status = read_file(tid, "status");
	take_number(status, "\nvoluntary_ctxt_switches", &counts[PERCALL_EVENT_VOLUNTARY]);
	take_number(status, "\nnonvoluntary_ctxt_switches", &counts[PERCALL_EVENT_INVOLUNTARY]);
}

void account_update(struct account *account, pid_t tid, unsigned int kinds)
{
	g_autofree char *times = read_file(tid, "schedstat");
	uint64_t *counts = account->counts;
	struct proc_stat stat;

	if (times) {
		char *rest;
		uint64_t ns = g_ascii_strtoull(times, &rest, 10);

		if (ns && ns == counts[PERCALL_EVENT_TASK_CLOCK])
			return;
		counts[PERCALL_EVENT_TASK_CLOCK] = ns;
		counts[PERCALL_EVENT_RUNQUEUE_WAIT] = g_ascii_strtoull(rest, NULL, 10);
	}
	take_switches(counts, tid, kinds);
	if ((times && !(kinds & 1U << PERCALL_EVENT_FAULTS)) || !proc_thread_stat(tid, &stat))
		return;
	counts[PERCALL_EVENT_FAULTS] = stat.faults;
	if (!times)
		counts[PERCALL_EVENT_TASK_CLOCK] = stat.cpu * (1000000000 / sysconf(_SC_CLK_TCK));
}

uint64_t account_process_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}
