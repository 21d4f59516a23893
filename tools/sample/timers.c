// SPDX-License-Identifier: MIT
#include "tools/sample/timers.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/sample/ring.h"
#include "lib/sample/timer.h"
#include "tools/inject/inject.h"
#include "tools/inject/seccomp.h"
#include "tools/profile/profile.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/self.h"
#include "tools/util/task.h"

#define LIBRARY "libpercall.so.0"
#define SCAN_NS 200000000

/**
 * struct timer_source - one process's ring, in which nothing is trusted
 * @outer_tids:	by the process's own numbers; NULL if it is in our PID namespace
 * @arm:	the address of percall_sample_arm(), if new threads are ours to find
 * @image:	of the program in which @arm was found
 * @armed:	the threads that have timers
 * @refresh_ns:	when the memory map is next read; a large one is read less often
 */
struct timer_source {
	struct sampler *sampler;
	pid_t pid;
	uint64_t period_ns, lost;
	struct percall_ring *ring;
	GHashTable *outer_tids;
	uint64_t arm, image;
	GHashTable *armed;
	uint64_t scan_ns, refresh_ns;
};

unsigned int timer_highest_hz(void)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (1000000000 + tick.tv_nsec / 2) / tick.tv_nsec;
}

struct timer_source *timer_source_new(struct sampler *sampler, pid_t pid, int fd,
				      uint64_t period_ns)
{
	struct percall_ring *ring = memory_map_sealed(fd, sizeof(*ring));
	struct timer_source *source;

	if (!ring)
		return NULL;
	source = g_new(struct timer_source, 1);
	*source = (struct timer_source){
		.sampler = sampler, .pid = pid, .period_ns = period_ns, .ring = ring
	};
	if (task_inner_id(pid) != pid)
		source->outer_tids = g_hash_table_new(NULL, NULL);
	return source;
}

static bool arm_new_threads(struct timer_source *source, GError **error)
{
	g_autoptr(GHashTable) before = g_steal_pointer(&source->armed);
	g_autoptr(GArray) tids = proc_threads(source->pid);
	uint64_t batch[PERCALL_ARM_AT_ONCE] = {}, result;
	size_t count = 0;

	source->armed = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);

		g_hash_table_add(source->armed, GINT_TO_POINTER(tid));
		if (!before || !g_hash_table_contains(before, GINT_TO_POINTER(tid)))
			batch[count++] = task_inner_id(tid);
		if (count == PERCALL_ARM_AT_ONCE || (count && i + 1 == tids->len)) {
			if (!inject_call(source->pid, source->image, source->arm, batch, &result,
					 error))
				return false;
			memset(batch, 0, sizeof(batch));
			count = 0;
		}
	}
	return true;
}

static struct timer_source *take_ring(struct sampler *sampler, pid_t pid, uint64_t image,
				      int their_fd, uint64_t period_ns)
{
	int fd = proc_open_memfd(pid, their_fd);
	struct timer_source *source = fd < 0 ? NULL : timer_source_new(sampler, pid, fd, period_ns);
	uint64_t close_at = inject_find_symbol(pid, LIBC_SONAME, "close"), result;

	if (close_at)
		inject_call(pid, image, close_at, (uint64_t[6]){ their_fd }, &result, NULL);
	if (fd >= 0)
		close(fd);
	return source;
}

static bool would_survive(pid_t pid, GError **error)
{
	struct seccomp_verdict verdict = seccomp_judge(pid, PERCALL_FOR_TIMERS);

	if (verdict.fatal)
		return fail(
			error,
			"process %d has a seccomp filter that would kill it for %s(), so only perf can sample it",
			pid, verdict.fatal);
	if (verdict.unknown)
		return fail(
			error,
			"process %d has a seccomp filter that percall cannot read, so only perf can sample it; use sudo outside any container",
			pid);
	return true;
}

struct timer_source *timer_source_attach(struct sampler *sampler, pid_t pid, uint64_t period_ns,
					 GError **error)
{
	g_autofree char *library = self_file(LIBRARY, error);
	struct timer_source *source;
	uint64_t image = proc_image(pid), start, result;

	if (!library || !would_survive(pid, error) || !inject_library(pid, library, error))
		return NULL;
	start = inject_find_symbol(pid, LIBRARY, "percall_sample_start");
	if (!start) {
		fail(error, "process %d has another version of libpercall loaded", pid);
		return NULL;
	}
	if (!inject_call(pid, image, start, (uint64_t[6]){ period_ns }, &result, error))
		return NULL;
	source = (int)result < 0 ? NULL : take_ring(sampler, pid, image, result, period_ns);
	if (!source) {
		fail(error, "process %d cannot share its samples: %s", pid,
		     g_strerror((int)result < 0 ? -(int)result : EACCES));
		return NULL;
	}
	source->image = image;
	source->arm = inject_find_symbol(pid, LIBRARY, "percall_sample_arm");
	if (!arm_new_threads(source, error))
		g_clear_pointer(&source, timer_source_close);
	return source;
}

static pid_t outer_tid(struct timer_source *source, pid_t inner)
{
	g_autoptr(GArray) tids = NULL;

	if (!source->outer_tids)
		return inner;
	if (!g_hash_table_contains(source->outer_tids, GINT_TO_POINTER(inner))) {
		g_hash_table_remove_all(source->outer_tids);
		tids = proc_threads(source->pid);
		for (size_t i = 0; i < tids->len; i++) {
			pid_t tid = g_array_index(tids, pid_t, i);

			g_hash_table_insert(source->outer_tids, GINT_TO_POINTER(task_inner_id(tid)),
					    GINT_TO_POINTER(tid));
		}
	}
	return GPOINTER_TO_INT(g_hash_table_lookup(source->outer_tids, GINT_TO_POINTER(inner)))
		       ?: source->pid;
}

static void take_slot(struct timer_source *source, const struct percall_slot *slot,
		      uint64_t time_ns)
{
	uint32_t size = __atomic_load_n(&slot->stack_size, __ATOMIC_RELAXED);
	struct sample sample = {
		.pid = source->pid,
		.tid = outer_tid(source, slot->tid),
		.time_ns = time_ns,
		.weight = slot->periods * source->period_ns,
		.user = SAMPLE_NATIVE,
		.state.stack = { .bytes = slot->stack, .size = MIN(size, sizeof(slot->stack)) },
	};

	/*
	 * The time after a thread's last tick goes unseen; a whole tick for its first makes up for
	 * it.
	 */
	if (task_thread(tasks_get(&source->sampler->tasks, sample.pid), sample.tid)->slot ==
	    NO_SLOT)
		sample.weight = MAX(sample.weight, 1000000000 / timer_highest_hz());
	registers_from_context(&sample.state.registers, slot->context);
	sample.state.stack.base = sample.state.registers.value[REGISTER_SP];
	sampler_add(source->sampler, &sample);
}

struct ready {
	uint64_t time_ns;
	unsigned int index;
};

static int by_time(const void *a, const void *b)
{
	const struct ready *left = a, *right = b;

	return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

/* No one reports new mappings and new names, so they are looked up. */
static void refresh(struct timer_source *source)
{
	uint64_t now_ns = sample_clock_ns();

	if (now_ns < source->refresh_ns) {
		tasks_get(&source->sampler->tasks, source->pid)->stale = true;
		return;
	}
	tasks_refresh(&source->sampler->tasks, source->pid);
	source->refresh_ns = now_ns + MIN(30 * (sample_clock_ns() - now_ns), SCAN_NS);
}

static void take_ready(struct timer_source *source)
{
	struct percall_ring *ring = source->ring;
	uint64_t lost = __atomic_load_n(&ring->lost, __ATOMIC_RELAXED);
	struct ready ready[PERCALL_RING_SLOTS];
	size_t count = 0;

	for (unsigned int i = 0; i < PERCALL_RING_SLOTS; i++) {
		if (__atomic_load_n(&ring->states[i], __ATOMIC_ACQUIRE) == PERCALL_SLOT_READY)
			ready[count++] = (struct ready){ .time_ns = MIN(ring->slots[i].time_ns,
									sample_clock_ns()),
							 .index = i };
	}
	if (count)
		refresh(source);
	qsort(ready, count, sizeof(*ready), by_time);
	for (size_t i = 0; i < count; i++) {
		take_slot(source, &ring->slots[ready[i].index], ready[i].time_ns);
		__atomic_store_n(&ring->states[ready[i].index], PERCALL_SLOT_FREE,
				 __ATOMIC_RELEASE);
	}
	source->sampler->lost += lost - MIN(lost, source->lost);
	source->lost = lost;
	if (ring->confined) {
		source->arm = 0;
		profile_note(
			source->sampler->names,
			"Sampling of a process ended when it gave itself a seccomp filter that kills for what timer signals need.");
	}
}

void timer_source_drain(struct timer_source *source)
{
	take_ready(source);

	/* After an exec the library is gone, and the address means something else. */
	if (source->arm && sample_clock_ns() >= source->scan_ns) {
		if (inject_find_symbol(source->pid, LIBRARY, "percall_sample_arm") == source->arm)
			arm_new_threads(source, NULL);
		source->scan_ns = sample_clock_ns() + SCAN_NS;
	}
}

void timer_source_close(struct timer_source *source)
{
	__atomic_store_n(&source->ring->stop, 1, __ATOMIC_RELAXED);
	take_ready(source);
	munmap(source->ring, sizeof(*source->ring));
	g_clear_pointer(&source->outer_tids, g_hash_table_unref);
	g_clear_pointer(&source->armed, g_hash_table_unref);
	g_free(source);
}
