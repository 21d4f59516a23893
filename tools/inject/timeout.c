// SPDX-License-Identifier: MIT
/*
 * The kernel shows no wait's deadline, but the scheduler knows when a thread last ran. Its clock is
 * each CPU's own and leaves out interrupts and stolen time, so a sleep never seems too long by it.
 */
#include "tools/inject/timeout.h"
#include "tools/util/proc.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A shorter wait is not delayed by more than a busy machine would delay it. */
#define SHORT_MS 20

/* In /proc/TID/stat, counted from the field after the name. */
#define STAT_PROCESSOR 36

static char *thread_file(pid_t tid, const char *name)
{
	g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);

	return proc_read(tid, path, NULL);
}

/* When @tid last ran, in milliseconds by the clock of the CPU that it ran on; or 0. */
static double last_ran_ms(pid_t tid)
{
	g_autofree char *text = thread_file(tid, "sched");
	const char *line = text ? g_strrstr(text, "\nse.exec_start ") : NULL;

	return line && strchr(line, ':') ? g_ascii_strtod(strchr(line, ':') + 1, NULL) : 0;
}

static int last_cpu(pid_t tid)
{
	g_autofree char *text = thread_file(tid, "stat");
	const char *name_end = text ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", -1) : NULL;

	if (!fields || g_strv_length(fields) <= STAT_PROCESSOR)
		return -1;
	return strtol(fields[STAT_PROCESSOR], NULL, 10);
}

/* The clock of @cpu can be read only by running there. Gives 0 if that is not allowed. */
static double clock_ms(int cpu)
{
	cpu_set_t before, one;
	double now_ms;

	if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof(before), &before))
		return 0;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		return 0;
	now_ms = last_ran_ms(gettid());
	sched_setaffinity(0, sizeof(before), &before);
	return now_ms;
}

/* libc has no more use for the register that holds the timeout. Other code might. */
static bool is_in_libc(pid_t tid, uint64_t pc)
{
	g_autofree char *maps = proc_maps_until(tid, pc);
	struct region region;

	for (char *rest = maps; proc_next_region(&rest, &region);)
		if (pc >= region.start && pc < region.end)
			return strstr(region.path, "/" LIBC_SONAME);
	return false;
}

static bool is_in_long_wait(pid_t tid)
{
	/* The call's number, its six arguments, the stack pointer and the pc. */
	g_autofree char *line = thread_file(tid, "syscall");
	g_auto(GStrv) words = g_strsplit(line ?: "", " ", -1);
	long number = g_strv_length(words) == 9 ? strtol(words[0], NULL, 10) : -1;

#ifdef SYS_epoll_wait
	if (number == SYS_epoll_wait)
		number = SYS_epoll_pwait;
#endif
	return number == SYS_epoll_pwait && (int)strtoull(words[4], NULL, 16) >= SHORT_MS &&
	       is_in_libc(tid, strtoull(words[8], NULL, 16));
}

struct sleep timeout_look(pid_t tid)
{
	struct sleep sleep = {};
	double since_ms, now_ms;

	if (!is_in_long_wait(tid))
		return sleep;
	sleep.switches = proc_status_number(tid, "voluntary_ctxt_switches");
	since_ms = last_ran_ms(tid);
	now_ms = clock_ms(last_cpu(tid));
	/* It must have been in that one wait all along. */
	if (since_ms && now_ms > since_ms && is_in_long_wait(tid))
		sleep.start_us = g_get_monotonic_time() - (int64_t)((now_ms - since_ms) * 1000);
	return sleep;
}

int timeout_left_ms(const struct stopped_thread *thread, int timeout_ms)
{
	const struct sleep *sleep = &thread->sleep;

	/* The stop is one switch. With any more, the thread may be in a later wait by now. */
	if (!sleep->start_us || timeout_ms < 0 ||
	    proc_status_number(thread->tid, "voluntary_ctxt_switches") != sleep->switches + 1)
		return timeout_ms;
	return MAX(timeout_ms - (g_get_monotonic_time() - sleep->start_us) / 1000, 0);
}
