// SPDX-License-Identifier: MIT
/*
 * Counts from the accounts that the kernel keeps for each task. They vanish with the task, so this
 * polls them. When a command ends, its rusage gives exact totals for most, and a running process
 * has an exact CPU clock. For the other counts, the share of that time which the polls saw is their
 * coverage.
 */
#include "tools/stat/account.h"
#include "tools/stat/stat.h"
#include "tools/util/proc.h"

#include <time.h>

/* However many tasks there are, the polls between two readings take at most 1/20 of a CPU. */
#define REST_FACTOR 20

/**
 * struct stat_proc - the state of one run
 * @kinds:	a bit for each kind of event that is wanted
 * @family:	from the pid of each process that is counted to its CPU time at the latest poll
 * @strangers:	the pid of each that is known not to be
 * @accounts:	from tid to its struct account at the latest poll
 * @seen:	all that the polls have seen since the start
 * @exact:	from the command's rusage, or the CPU clocks of processes; 0 where those have
 * nothing
 * @baseline:	the command's account before its exec, which its rusage includes
 * @rested_us:	when the next poll is affordable
 */
struct stat_proc {
	const struct stat_job *job;
	unsigned int kinds;
	GHashTable *family;
	GHashTable *strangers;
	GHashTable *accounts;
	struct account seen, exact, baseline;
	int64_t rested_us;
};

static void poll_task(struct stat_proc *proc, pid_t tid)
{
	struct account last, *now = g_hash_table_lookup(proc->accounts, GINT_TO_POINTER(tid));

	if (!now) {
		now = g_new0(struct account, 1);
		g_hash_table_insert(proc->accounts, GINT_TO_POINTER(tid), now);
	}
	last = *now;
	account_update(now, tid, proc->kinds);
	for (int kind = 0; kind < PERCALL_EVENT_KINDS; kind++)
		if (now->counts[kind] > last.counts[kind])
			proc->seen.counts[kind] += now->counts[kind] - last.counts[kind];
}

static void adopt_process(struct stat_proc *proc, pid_t pid)
{
	g_hash_table_insert(proc->family, GINT_TO_POINTER(pid), g_new0(uint64_t, 1));
}

/* Sorts the processes that are new since the last look into family and strangers. */
static void find_children(struct stat_proc *proc, bool adopt)
{
	g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
	g_autoptr(GHashTable) known = proc->strangers;
	const char *name;

	proc->strangers = g_hash_table_new(NULL, NULL);
	while (folder && (name = g_dir_read_name(folder))) {
		pid_t pid = g_ascii_strtoll(name, NULL, 10);
		void *key = GINT_TO_POINTER(pid);
		struct proc_stat stat;

		if (!pid || g_hash_table_contains(proc->family, key))
			continue;
		if (adopt && !g_hash_table_contains(known, key) && proc_stat(pid, &stat) &&
		    g_hash_table_contains(proc->family, GINT_TO_POINTER(stat.parent)))
			adopt_process(proc, pid);
		else
			g_hash_table_add(proc->strangers, key);
	}
}

/* Returns true for a process that has gone. */
static gboolean poll_process(void *pid, void *value, void *data)
{
	uint64_t *last_ns = value, ns = account_process_ns(GPOINTER_TO_INT(pid));
	g_autoptr(GArray) threads = NULL;
	struct stat_proc *proc = data;

	if (ns && ns == *last_ns)
		return false;
	if (ns > *last_ns && !stat_counts_command(&proc->job->target))
		proc->exact.counts[PERCALL_EVENT_TASK_CLOCK] += ns - *last_ns;
	*last_ns = ns;
	threads = proc_threads(GPOINTER_TO_INT(pid));
	for (unsigned int i = 0; i < threads->len; i++)
		poll_task(proc, g_array_index(threads, pid_t, i));
	return !threads->len;
}

static void poll_all(struct stat_proc *proc, bool adopt)
{
	const struct stat_target *target = &proc->job->target;
	clock_t before = clock();

	if (target->inherit)
		find_children(proc, adopt);
	g_hash_table_foreach_remove(proc->family, poll_process, proc);
	for (unsigned int i = 0; i < target->tids->len; i++)
		poll_task(proc, g_array_index(target->tids, pid_t, i));
	proc->rested_us = g_get_monotonic_time() + REST_FACTOR * (clock() - before);
}

void stat_proc_poll(struct stat_proc *proc, bool must)
{
	if (proc && (must || g_get_monotonic_time() >= proc->rested_us))
		poll_all(proc, true);
}

struct stat_proc *stat_proc_open(const struct stat_job *job, pid_t child)
{
	struct stat_proc *proc;
	unsigned int kinds = 0;

	for (unsigned int i = 0; i < job->event_count; i++)
		if (job->events[i].way == STAT_BY_PROC)
			kinds |= 1U << job->events[i].event.kind;
	if (!kinds)
		return NULL;

	proc = g_new0(struct stat_proc, 1);
	proc->job = job;
	proc->kinds = kinds;
	proc->family = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	proc->strangers = g_hash_table_new(NULL, NULL);
	proc->accounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (stat_counts_command(&job->target))
		adopt_process(proc, child);
	for (unsigned int i = 0; i < job->target.pids->len; i++)
		adopt_process(proc, g_array_index(job->target.pids, pid_t, i));
	poll_all(proc, false);
	proc->baseline = proc->seen;
	proc->seen = proc->exact = (struct account){};
	return proc;
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000;
}

void stat_proc_finish(struct stat_proc *proc, const struct rusage *usage)
{
	uint64_t *counts;

	if (!proc || !proc->job->target.inherit || !stat_counts_command(&proc->job->target))
		return;
	counts = proc->exact.counts;
	counts[PERCALL_EVENT_TASK_CLOCK] =
		timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
	counts[PERCALL_EVENT_VOLUNTARY] = usage->ru_nvcsw;
	counts[PERCALL_EVENT_INVOLUNTARY] = usage->ru_nivcsw;
	counts[PERCALL_EVENT_FAULTS] = usage->ru_minflt + usage->ru_majflt;
	for (int kind = 0; kind < PERCALL_EVENT_KINDS; kind++)
		counts[kind] -= MIN(counts[kind], proc->baseline.counts[kind]);
}

static uint64_t best(const struct stat_proc *proc, enum percall_event_kind kind)
{
	return MAX(proc->seen.counts[kind], proc->exact.counts[kind]);
}

/* Whether all that is known of @kind is what the polls saw. */
static bool is_only_polled(const struct stat_proc *proc, enum percall_event_kind kind)
{
	if (kind == PERCALL_EVENT_TICKS || kind == PERCALL_EVENT_TASK_CLOCK)
		return false;
	return kind == PERCALL_EVENT_MIGRATIONS || kind == PERCALL_EVENT_RUNQUEUE_WAIT ||
	       !stat_counts_command(&proc->job->target);
}

void stat_proc_read(const struct stat_proc *proc, struct stat_reading *table)
{
	for (unsigned int i = 0; proc && i < proc->job->event_count; i++) {
		enum percall_event_kind kind = proc->job->events[i].event.kind;
		struct stat_reading *reading = &table[i];

		if (proc->job->events[i].way != STAT_BY_PROC)
			continue;
		reading->enabled_ns = reading->running_ns = best(proc, PERCALL_EVENT_TASK_CLOCK);
		if (kind == PERCALL_EVENT_SWITCHES)
			reading->value = best(proc, PERCALL_EVENT_VOLUNTARY) +
					 best(proc, PERCALL_EVENT_INVOLUNTARY);
		else
			reading->value =
				best(proc,
				     kind == PERCALL_EVENT_TICKS ? PERCALL_EVENT_TASK_CLOCK : kind);
		if (is_only_polled(proc, kind))
			reading->running_ns = proc->seen.counts[PERCALL_EVENT_TASK_CLOCK];
	}
}

void stat_proc_close(struct stat_proc *proc)
{
	if (!proc)
		return;
	g_hash_table_unref(proc->family);
	g_hash_table_unref(proc->strangers);
	g_hash_table_unref(proc->accounts);
	g_free(proc);
}
