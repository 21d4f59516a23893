// SPDX-License-Identifier: MIT
#include "tools/sample/pauses.h"

#include <errno.h>
#include <sys/stat.h>

#include "tools/inject/thread.h"
#include "tools/profile/profile.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#define COPY_SIZE (64 << 10)

/* @sampled_ns has each thread's CPU time at its last sample. @program is the executable's inode. */
struct pause_source {
	struct sampler *sampler;
	pid_t pid;
	ino_t program;
	GHashTable *sampled_ns;
	uint8_t copy[COPY_SIZE];
};

static ino_t program_of(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

static uint64_t cpu_ns(const struct pause_source *source, pid_t tid)
{
	g_autofree char *name = g_strdup_printf("task/%d/schedstat", tid);
	g_autofree char *figures = proc_read(source->pid, name, NULL);

	return figures ? g_ascii_strtoull(figures, NULL, 10) : 0;
}

struct pause_source *pause_source_new(struct sampler *sampler, pid_t pid, bool attached)
{
	struct pause_source *source = g_new(struct pause_source, 1);
	g_autoptr(GArray) tids = proc_threads(pid);

	source->sampler = sampler;
	source->pid = pid;
	source->program = program_of(pid);
	source->sampled_ns = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; attached && i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);

		g_hash_table_insert(source->sampled_ns, GINT_TO_POINTER(tid),
				    GSIZE_TO_POINTER(cpu_ns(source, tid)));
	}
	return source;
}

void pause_source_free(struct pause_source *source)
{
	g_hash_table_unref(source->sampled_ns);
	g_free(source);
}

/* Returns the CPU time up to which the thread is now sampled. */
static uint64_t take_sample(struct pause_source *source, pid_t tid, uint64_t sampled_ns)
{
	struct sample sample = { .pid = source->pid, .tid = tid, .user = SAMPLE_NATIVE };
	struct runtime_stack *stack = &sample.state.stack;
	struct user_regs_struct registers;
	struct stopped_thread thread;
	int err = thread_stop(&thread, tid);

	if (err == EPERM)
		profile_note(
			source->sampler->names,
			"Samples of a Go program are missing: without perf they take the right to ptrace it.");
	if (err)
		return sampled_ns;
	if (thread_get_registers(tid, &registers)) {
		registers_from_ptrace(&sample.state.registers, &registers);
		*stack = (struct runtime_stack){ .base = thread.sp, .bytes = source->copy };
		stack->size = task_read(tid, stack->base, source->copy, sizeof(source->copy));
	}
	thread_resume(&thread);

	sample.time_ns = sample_clock_ns();
	sample.weight = MAX(cpu_ns(source, tid), sampled_ns) - sampled_ns;
	tasks_get(&source->sampler->tasks, source->pid)->stale = true;
	if (stack->bytes)
		sampler_add(source->sampler, &sample);
	return sampled_ns + sample.weight;
}

void pause_source_poll(struct pause_source *source, uint64_t period_ns)
{
	g_autoptr(GArray) tids = proc_threads(source->pid);
	g_autoptr(GHashTable) before = source->sampled_ns;
	bool same_program = program_of(source->pid) == source->program;

	source->sampled_ns = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; same_program && i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		uint64_t sampled_ns =
			GPOINTER_TO_SIZE(g_hash_table_lookup(before, GINT_TO_POINTER(tid)));

		if (cpu_ns(source, tid) > sampled_ns + period_ns / 2 && proc_state(tid) == 'R')
			sampled_ns = take_sample(source, tid, sampled_ns);
		g_hash_table_insert(source->sampled_ns, GINT_TO_POINTER(tid),
				    GSIZE_TO_POINTER(sampled_ns));
	}
}
