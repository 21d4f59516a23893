// SPDX-License-Identifier: MIT
/*
 * Counts from the accounts that the kernel keeps for each task. They vanish with the task, so this
 * polls them. When a command ends, its rusage gives exact totals for most; for the others, the
 * share of its CPU time that the polls saw is their coverage.
 */
#include "tools/util/proc.h"
#include "tools/stat/stat.h"

#include <time.h>

/* Indexed by kind of event. */
struct account {
	uint64_t counts[PERCALL_EVENT_KINDS];
};

/**
 * struct stat_proc - the state of one run
 * @family:	the pid of each process that is counted
 * @strangers:	the pid of each that is known not to be
 * @accounts:	from tid to its struct account at the latest poll
 * @seen:	all that the polls have seen since the start
 * @exact:	from the command's rusage; 0 where that has nothing
 * @baseline:	the command's account before its exec, which its rusage includes
 */
struct stat_proc {
	const struct stat_job *job;
	GHashTable *family;
	GHashTable *strangers;
	GHashTable *accounts;
	struct account seen, exact, baseline;
};

static uint64_t number_after(const char *text, const char *label)
{
	const char *at = text ? strstr(text, label) : NULL;

	return at && strchr(at, ':') ? g_ascii_strtoull(strchr(at, ':') + 1, NULL, 10) : 0;
}

/* The @field-th of those that follow the name in a stat file, from 1. */
static uint64_t stat_field(const char *text, int field)
{
	const char *at = text ? strrchr(text, ')') : NULL;

	while (at && field--)
		at = strchr(at + 1, ' ');
	return at ? g_ascii_strtoull(at, NULL, 10) : 0;
}

enum {
	FIELD_PARENT = 2,
	FIELD_MINOR_FAULTS = 8,
	FIELD_MAJOR_FAULTS = 10,
	FIELD_USER = 12,
	FIELD_SYSTEM
};

static char *task_read(pid_t tid, const char *name)
{
	g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);

	return proc_read(tid, path, NULL);
}

static bool read_account(pid_t tid, struct account *account)
{
	g_autofree char *times = task_read(tid, "schedstat"), *sched = task_read(tid, "sched");
	g_autofree char *status = task_read(tid, "status"), *stat = task_read(tid, "stat");
	uint64_t *counts = account->counts;
	char *rest;

	*account = (struct account){};
	if (times) {
		counts[PERCALL_EVENT_TASK_CLOCK] = g_ascii_strtoull(times, &rest, 10);
		counts[PERCALL_EVENT_RUNQUEUE_WAIT] = g_ascii_strtoull(rest, NULL, 10);
	} else {
		counts[PERCALL_EVENT_TASK_CLOCK] =
			(stat_field(stat, FIELD_USER) + stat_field(stat, FIELD_SYSTEM)) *
			(1000000000 / sysconf(_SC_CLK_TCK));
	}
	counts[PERCALL_EVENT_VOLUNTARY] = number_after(status, "\nvoluntary_ctxt_switches");
	counts[PERCALL_EVENT_INVOLUNTARY] = number_after(status, "\nnonvoluntary_ctxt_switches");
	counts[PERCALL_EVENT_MIGRATIONS] = number_after(sched, "\nse.nr_migrations");
	counts[PERCALL_EVENT_FAULTS] =
		stat_field(stat, FIELD_MINOR_FAULTS) + stat_field(stat, FIELD_MAJOR_FAULTS);
	/* Read last: if it is there, the task was there for the others. */
	return stat;
}

static void poll_task(struct stat_proc *proc, pid_t tid)
{
	struct account now, *last = g_hash_table_lookup(proc->accounts, GINT_TO_POINTER(tid));

	if (!read_account(tid, &now))
		return;
	if (!last) {
		last = g_new0(struct account, 1);
		g_hash_table_insert(proc->accounts, GINT_TO_POINTER(tid), last);
	}
	for (int kind = 0; kind < PERCALL_EVENT_KINDS; kind++)
		if (now.counts[kind] > last->counts[kind])
			proc->seen.counts[kind] += now.counts[kind] - last->counts[kind];
	*last = now;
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
		g_autofree char *stat = NULL;

		if (!pid || g_hash_table_contains(proc->family, key))
			continue;
		if (adopt && !g_hash_table_contains(known, key))
			stat = proc_read(pid, "stat", NULL);
		if (g_hash_table_contains(proc->family,
					  GINT_TO_POINTER(stat_field(stat, FIELD_PARENT))))
			g_hash_table_add(proc->family, key);
		else
			g_hash_table_add(proc->strangers, key);
	}
}

/* Returns true for a process that has gone. */
static gboolean poll_process(void *pid, void *value G_GNUC_UNUSED, void *proc)
{
	g_autoptr(GArray) threads = proc_threads(GPOINTER_TO_INT(pid));

	for (unsigned int i = 0; i < threads->len; i++)
		poll_task(proc, g_array_index(threads, pid_t, i));
	return !threads->len;
}

static void poll_all(struct stat_proc *proc, bool adopt)
{
	const struct stat_target *target = &proc->job->target;

	if (target->inherit)
		find_children(proc, adopt);
	g_hash_table_foreach_remove(proc->family, poll_process, proc);
	for (unsigned int i = 0; i < target->tids->len; i++)
		poll_task(proc, g_array_index(target->tids, pid_t, i));
}

void stat_proc_poll(struct stat_proc *proc)
{
	if (proc)
		poll_all(proc, true);
}

struct stat_proc *stat_proc_open(const struct stat_job *job, pid_t child)
{
	struct stat_proc *proc;
	unsigned int first = 0;

	while (first < job->event_count && job->events[first].way != STAT_BY_PROC)
		first++;
	if (first == job->event_count)
		return NULL;

	proc = g_new0(struct stat_proc, 1);
	proc->job = job;
	proc->family = g_hash_table_new(NULL, NULL);
	proc->strangers = g_hash_table_new(NULL, NULL);
	proc->accounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (stat_counts_command(&job->target))
		g_hash_table_add(proc->family, GINT_TO_POINTER(child));
	for (unsigned int i = 0; i < job->target.pids->len; i++)
		g_hash_table_add(proc->family,
				 GINT_TO_POINTER(g_array_index(job->target.pids, pid_t, i)));
	poll_all(proc, false);
	proc->baseline = proc->seen;
	proc->seen = (struct account){};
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
		if (kind == PERCALL_EVENT_MIGRATIONS || kind == PERCALL_EVENT_RUNQUEUE_WAIT)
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
