// SPDX-License-Identifier: MIT
/*
 * Samples blocked threads by the wall clock, from outside. /proc tells where one has stopped, and
 * its stack holds still to be read. Unlike sampling context switches this needs no privilege, costs
 * the program nothing, and sees threads that went to sleep before percall came.
 */
#include "tools/sample/blocked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/profile/profile.h"
#include "tools/util/proc.h"

#define MEAN_PAUSE_NS 5000000
#define PAUSE_PER_WORK 10 /* with many threads, the pause grows to this many times the round */
#define COPY_SIZE (32 << 10)
#define LINE_SIZE 256

/* "running"; or the call and its arguments, if any, then the stack pointer and the pc. */
static bool read_position(int fd, char *line, struct registers *registers)
{
	ssize_t length = pread(fd, line, LINE_SIZE - 1, 0);
	char *pc, *sp;

	line[MAX(length, 0)] = '\0';
	pc = strrchr(line, ' ');
	sp = pc ? memrchr(line, ' ', pc - line) : NULL;
	if (!sp)
		return false;
	register_set(registers, REGISTER_SP, g_ascii_strtoull(sp, NULL, 16));
	registers->pc = g_ascii_strtoull(pc, NULL, 16);
	return registers->pc;
}

static void poll_thread(struct sampler *sampler, struct task *task, pid_t tid, uint64_t weight)
{
	struct sample sample = { .pid = task->space.pid,
				 .tid = tid,
				 .event = SAMPLE_BLOCKED,
				 .weight = weight,
				 .user = SAMPLE_NATIVE };
	struct runtime_stack *stack = &sample.state.stack;
	char path[64], before[LINE_SIZE], after[LINE_SIZE];
	static uint8_t copy[COPY_SIZE];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/syscall", sample.pid, tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	errno = fd < 0 ? errno : 0;
	if (fd >= 0 && read_position(fd, before, &sample.state.registers)) {
		*stack = (struct runtime_stack){ .base = sample.state.registers.value[REGISTER_SP],
						 .bytes = copy };
		stack->size = space_read(&task->space, stack->base, copy, sizeof(copy));
		sample.state.cut = stack->size == sizeof(copy);
		sample.time_ns = sampler->batch_ns;

		/* If it has moved on, the time was still spent there, but only the copy can tell of
		 * it. */
		if (!read_position(fd, after, &(struct registers){}) || strcmp(before, after) != 0)
			sample.state.cut = false;
		sampler_add(sampler, &sample);
	} else if (errno == EACCES || errno == EPERM) {
		profile_note(
			sampler->names,
			"The blocked time of some processes is missing: reading it takes the right to ptrace them.");
	}
	if (fd >= 0)
		close(fd);
}

void blocked_poll(struct blocked_source *source, struct sampler *sampler)
{
	uint64_t now_ns = sample_clock_ns(), pause_ns;
	GHashTableIter each;
	struct task *task;

	if (now_ns < source->due_ns)
		return;
	g_hash_table_iter_init(&each, sampler->tasks.by_pid);
	while (source->last_ns && g_hash_table_iter_next(&each, NULL, (void **)&task)) {
		g_autoptr(GArray) tids = proc_threads(task->space.pid);

		for (size_t i = 0; task->space.pid != getpid() && i < tids->len; i++)
			poll_thread(sampler, task, g_array_index(tids, pid_t, i),
				    now_ns - source->last_ns);
	}

	/* At random, or it would fall into step with a program that sleeps on a period. */
	pause_ns = MAX(MEAN_PAUSE_NS,
		       PAUSE_PER_WORK * MIN(source->work_ns, sample_clock_ns() - now_ns));
	source->work_ns = sample_clock_ns() - now_ns;
	source->last_ns = now_ns;
	source->due_ns = sample_clock_ns() + pause_ns * g_random_double_range(0.5, 1.5);
}

void blocked_know_all(struct sampler *sampler)
{
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	const char *name;

	while (proc && (name = g_dir_read_name(proc))) {
		if (g_ascii_isdigit(*name))
			tasks_get(&sampler->tasks, g_ascii_strtoll(name, NULL, 10));
	}
}
