// SPDX-License-Identifier: MIT
#include "tools/util/task.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "tools/util/proc.h"

pid_t task_inner_id(pid_t id)
{
	g_autofree char *ids = proc_status(id, "NSpid");

	return ids ? g_ascii_strtoll(strrchr(ids, '\t') ?: ids, NULL, 10) : id;
}

time_t task_start_time(pid_t id)
{
	struct proc_stat stat;
	struct timespec up;

	if (!proc_stat(id, &stat))
		return 0;
	clock_gettime(CLOCK_BOOTTIME, &up);
	return time(NULL) - up.tv_sec + stat.started / sysconf(_SC_CLK_TCK);
}

bool task_blocked_at(pid_t pid, pid_t tid, uint64_t *sp, uint64_t *pc)
{
	char line[256], *last, *before;
	ssize_t length;
	int fd;

	snprintf(line, sizeof(line), "/proc/%d/task/%d/syscall", pid, tid);
	fd = open(line, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, line, sizeof(line) - 1);
	close(fd);

	/* "running"; or the call and its arguments, if any, then the stack pointer and the pc. */
	line[MAX(length, 0)] = '\0';
	last = strrchr(line, ' ');
	before = last ? memrchr(line, ' ', last - line) : NULL;
	if (!before)
		return false;
	*sp = g_ascii_strtoull(before, NULL, 16);
	*pc = g_ascii_strtoull(last, NULL, 16);
	return *pc;
}

size_t task_read(pid_t id, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { .iov_base = bytes, .iov_len = size };
	struct iovec there = { .iov_base = (void *)address, .iov_len = size };
	ssize_t got = process_vm_readv(id, &here, 1, &there, 1, 0);

	return got < 0 ? 0 : got;
}

GThread *task_start_thread(const char *name, GThreadFunc function, void *data, GError **error)
{
	sigset_t all, before;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	thread = g_thread_try_new(name, function, data, error);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
