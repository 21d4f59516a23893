// SPDX-License-Identifier: MIT
/*
 * Machines that this one is not, chosen through the environment:
 *
 *  MOCK_ROOT=FOLDER	its files hide those of /proc and /sys; the PMUs in /sys are its alone
 *  MOCK_PERF_ERRNO=N	perf_event_open() fails
 *  MOCK_MMAP_ERRNO=N	mapping a perf event fails
 *  MOCK_MODULE_ERRNO=N	/dev/percall opens, and its ioctls fail; otherwise it is absent
 *  MOCK_COUNTERS=N	a PMU with N counters, which all count ns; otherwise there is none
 *  MOCK_DEAD=1		those counters stay at zero
 *  MOCK_IDLE=1		they open, but never get a turn
 *  MOCK_UNSTEADY=1	no invariant TSC, and no hypervisor
 */
#include "lib/counter/sys.h"
#include "lib/set/machine.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <percall/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FD 1024

__typeof__(percall_syscall6) __real_percall_syscall6, __wrap_percall_syscall6;

/* For each descriptor of a mock counter, the size of the group that it leads. */
static int group_size[MAX_FD];

static int setting(const char *name)
{
	const char *value = getenv(name);

	return value ? (int)strtol(value, NULL, 10) : 0;
}

static long open_file(long folder, const char *path, long flags)
{
	const char *root = getenv("MOCK_ROOT");
	char mock[PATH_MAX];

	if (!strcmp(path, PERCALL_DEVICE)) {
		if (!setting("MOCK_MODULE_ERRNO"))
			return -ENOENT;
		path = "/dev/null";
	} else if (root && snprintf(mock, sizeof(mock), "%s%s", root, path) > 0 &&
		   (!access(mock, F_OK) || strstr(path, PERCALL_PMU_FOLDER))) {
		path = mock;
	}
	return __real_percall_syscall6(SYS_openat, folder, (long)path, flags, 0, 0, 0);
}

static long open_event(struct perf_event_attr attr, long pid, long cpu, long leader, long flags)
{
	bool hardware = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE ||
			attr.type == PERF_TYPE_RAW;
	long fd;

	if (setting("MOCK_PERF_ERRNO"))
		return -setting("MOCK_PERF_ERRNO");
	if (hardware && !setting("MOCK_COUNTERS"))
		return -ENOENT;
	if (hardware && leader >= 0 && leader < MAX_FD &&
	    ++group_size[leader] > setting("MOCK_COUNTERS"))
		return -EINVAL;
	if (hardware) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = setting("MOCK_DEAD") ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_TASK_CLOCK;
		attr.config1 = 0;
	}
	fd = __real_percall_syscall6(SYS_perf_event_open, (long)&attr, pid, cpu, leader, flags, 0);
	if (fd >= 0 && fd < MAX_FD)
		group_size[fd] = hardware;
	return fd;
}

long __wrap_percall_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
	long result;

	if (number == SYS_openat)
		return open_file(a, (const char *)b, c);
	if (number == SYS_perf_event_open)
		return open_event(*(struct perf_event_attr *)a, b, c, d, e);
	if (number == SYS_mmap && e >= 0 && setting("MOCK_MMAP_ERRNO"))
		return -setting("MOCK_MMAP_ERRNO");
	if (number == SYS_ioctl && _IOC_TYPE(b) == PERCALL_IOC_MAGIC)
		return -setting("MOCK_MODULE_ERRNO");

	result = __real_percall_syscall6(number, a, b, c, d, e, f);
	/* As stat reads them: the value, the time enabled and the time running. */
	if (number == SYS_read && a < MAX_FD && group_size[a] && setting("MOCK_IDLE") &&
	    result == 3 * sizeof(uint64_t))
		((uint64_t *)b)[0] = ((uint64_t *)b)[2] = 0;
	return result;
}

#ifdef __x86_64__
__typeof__(percall_cpuid) __real_percall_cpuid, __wrap_percall_cpuid;

struct percall_cpuid __wrap_percall_cpuid(uint32_t leaf)
{
	return setting("MOCK_UNSTEADY") ? (struct percall_cpuid){} : __real_percall_cpuid(leaf);
}
#endif
