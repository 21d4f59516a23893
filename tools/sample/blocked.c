// SPDX-License-Identifier: MIT
/*
 * Samples blocked threads by the wall clock, from outside. /proc tells where one has stopped, and
 * its stack holds still to be read. Unlike sampling context switches this needs no privilege, costs
 * the program nothing, and sees threads that went to sleep before percall came.
 */
#include "tools/sample/blocked.h"

#include <errno.h>
#include <unistd.h>

#include "tools/profile/profile.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#define MEAN_PAUSE_US 2000
/* With many threads, the pause grows to this many times a round's work. */
#define PAUSE_PER_WORK 20
#define COPY_SIZE (32 << 10)
#define BACKLOG_MAX (64 << 20)

/* The mutex guards everything after it. */
struct blocked_source {
	struct sampler *sampler;
	GThread *thread;
	GMutex mutex;
	GCond stopping;
	GArray *pids;
	GQueue samples;
	size_t backlog;
	uint64_t lost;
	bool stop, refused;
};

static void poll_thread(struct blocked_source *source, pid_t pid, pid_t tid, uint64_t weight)
{
	struct sample sample = { .pid = pid,
				 .tid = tid,
				 .event = SAMPLE_BLOCKED,
				 .weight = weight,
				 .user = SAMPLE_NATIVE };
	struct runtime_stack *stack = &sample.state.stack;
	struct sample *kept;
	uint8_t copy[COPY_SIZE];
	uint64_t sp, pc;

	errno = 0;
	if (!task_blocked_at(pid, tid, &stack->base, &sample.state.registers.pc)) {
		/* A zombie's files belong to root. */
		if ((errno == EACCES || errno == EPERM) && proc_status_number(tid, "VmSize") > 0)
			__atomic_store_n(&source->refused, true, __ATOMIC_RELAXED);
		return;
	}
	register_set(&sample.state.registers, REGISTER_SP, stack->base);
	stack->size = task_read(tid, stack->base, copy, sizeof(copy));
	/* If it woke meanwhile, the copy is a mix of two stacks. */
	if (!task_blocked_at(pid, tid, &sp, &pc) || sp != stack->base ||
	    pc != sample.state.registers.pc)
		return;
	sample.time_ns = sample_clock_ns();

	g_mutex_lock(&source->mutex);
	if (source->backlog < BACKLOG_MAX) {
		kept = g_malloc(sizeof(*kept) + stack->size);
		stack->bytes = memcpy(kept + 1, copy, stack->size);
		*kept = sample;
		g_queue_push_tail(&source->samples, kept);
		source->backlog += sizeof(*kept) + stack->size;
	} else {
		source->lost++;
	}
	g_mutex_unlock(&source->mutex);
}

static int64_t cpu_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

/* Returns the processes to poll, or NULL when it is time to stop. */
static GArray *pause_for(struct blocked_source *source, int64_t pause_us)
{
	/* At random, or it would fall into step with a program that sleeps on a period. */
	int64_t until_us = g_get_monotonic_time() + pause_us * g_random_double_range(0.5, 1.5);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->mutex);

	while (!source->stop && g_cond_wait_until(&source->stopping, &source->mutex, until_us))
		;
	return source->stop ? NULL : g_array_ref(source->pids);
}

static void *poll_all(void *data)
{
	struct blocked_source *source = data;
	uint64_t last_ns = sample_clock_ns();
	int64_t work_us = 0;
	GArray *pids;

	while ((pids = pause_for(source, MAX(MEAN_PAUSE_US, PAUSE_PER_WORK * work_us)))) {
		uint64_t now_ns = sample_clock_ns();
		int64_t start_us = cpu_time_us();

		for (size_t i = 0; i < pids->len; i++) {
			pid_t pid = g_array_index(pids, pid_t, i);
			g_autoptr(GArray) tids = proc_threads(pid);

			for (size_t j = 0; j < tids->len; j++)
				poll_thread(source, pid, g_array_index(tids, pid_t, j),
					    now_ns - last_ns);
		}
		g_array_unref(pids);
		last_ns = now_ns;
		work_us = MIN(cpu_time_us() - start_us, 2 * work_us + 1000);
	}
	return NULL;
}

static GArray *known_pids(const struct tasks *tasks)
{
	GArray *pids = g_array_new(false, false, sizeof(pid_t));
	pid_t own = getpid();
	GHashTableIter each;
	struct task *task;

	g_hash_table_iter_init(&each, tasks->by_pid);
	while (g_hash_table_iter_next(&each, NULL, (void **)&task)) {
		if (task->space.pid != own && !task->gone)
			g_array_append_val(pids, task->space.pid);
	}
	return pids;
}

struct blocked_source *blocked_source_new(struct sampler *sampler, GError **error)
{
	struct blocked_source *source = g_new0(struct blocked_source, 1);

	source->sampler = sampler;
	source->pids = known_pids(&sampler->tasks);
	source->thread = task_start_thread("percall-blocked", poll_all, source, error);
	if (!source->thread)
		g_clear_pointer(&source, blocked_source_close);
	return source;
}

void blocked_source_drain(struct blocked_source *source)
{
	struct sampler *sampler = source->sampler;
	GQueue ready = G_QUEUE_INIT;
	struct sample *sample;

	/* Later samples may be in code that the sampler has yet to hear of. */
	g_mutex_lock(&source->mutex);
	while ((sample = g_queue_peek_head(&source->samples)) &&
	       (sample->time_ns <= sampler->batch_ns || source->stop)) {
		source->backlog -= sizeof(*sample) + sample->state.stack.size;
		g_queue_push_tail_link(&ready, g_queue_pop_head_link(&source->samples));
	}
	g_array_unref(source->pids);
	source->pids = known_pids(&sampler->tasks);
	sampler->lost += source->lost;
	source->lost = 0;
	g_mutex_unlock(&source->mutex);

	for (; (sample = g_queue_pop_head(&ready)); g_free(sample)) {
		if (tasks_find(&sampler->tasks, sample->pid))
			sampler_add(sampler, sample);
	}
	if (__atomic_load_n(&source->refused, __ATOMIC_RELAXED))
		profile_note(
			sampler->names,
			"The blocked time of some processes is missing: reading it takes the right to ptrace them.");
}

void blocked_source_close(struct blocked_source *source)
{
	g_mutex_lock(&source->mutex);
	source->stop = true;
	g_cond_signal(&source->stopping);
	g_mutex_unlock(&source->mutex);
	if (source->thread)
		g_thread_join(source->thread);
	blocked_source_drain(source);
	g_array_unref(source->pids);
	g_free(source);
}
