// SPDX-License-Identifier: MIT
#include "tools/top/processes.h"
#include "tools/live/live.h"
#include "tools/runtime/detect.h"
#include "tools/util/proc.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void candidate_free(void *data)
{
	g_free(((struct candidate *)data)->command);
	g_free(data);
}

/* NULL for a kernel thread or a zombie. */
static char *read_command(pid_t pid)
{
	size_t size = 0;
	g_autofree char *text = proc_read(pid, "cmdline", &size);

	for (size_t i = 0; i < size; i++)
		if (!text[i])
			text[i] = ' ';
	return size ? g_strchomp(g_steal_pointer(&text)) : NULL;
}

static bool is_ours(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", pid);
	struct stat status;

	return pid != getpid() && !stat(path, &status) &&
	       (!geteuid() || status.st_uid == geteuid());
}

static void describe(struct candidate *candidate, const struct candidate *before)
{
	static const char *const runtimes[] = { [RUNTIME_NONE] = "",
						[RUNTIME_JVM] = "Java",
						[RUNTIME_MONO] = "Mono" };
	double hz = sysconf(_SC_CLK_TCK), seconds;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	candidate->seen_us = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
	seconds = candidate->seen_us / 1e6 -
		  (before ? before->seen_us / 1e6 : candidate->stat.started / hz);
	candidate->cpu_percent = 100 * (candidate->stat.cpu - (before ? before->stat.cpu : 0)) /
				 hz / MAX(seconds, 1 / hz);

	/* A process that has not run has not loaded anything either. */
	if (before && before->stat.cpu == candidate->stat.cpu &&
	    !strcmp(before->command, candidate->command)) {
		candidate->has_probes = before->has_probes;
		candidate->way = before->way;
		return;
	}
	candidate->has_probes = live_present(candidate->pid);
	candidate->way =
		candidate->has_probes ? "probes" : runtimes[runtime_detect(candidate->pid)];
}

static int compare(const void *left, const void *right)
{
	const struct candidate *a = *(struct candidate *const *)left;
	const struct candidate *b = *(struct candidate *const *)right;

	if (a->has_probes != b->has_probes)
		return b->has_probes - a->has_probes;
	if (a->cpu_percent != b->cpu_percent)
		return a->cpu_percent < b->cpu_percent ? 1 : -1;
	return b->pid - a->pid;
}

GPtrArray *processes_list(const GPtrArray *before)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_int_hash, g_int_equal);
	GPtrArray *list = g_ptr_array_new_with_free_func(candidate_free);
	g_autoptr(GArray) pids = proc_all();

	for (unsigned int i = 0; before && i < before->len; i++)
		g_hash_table_add(known, before->pdata[i]);
	for (unsigned int i = 0; i < pids->len; i++) {
		struct candidate candidate = { .pid = g_array_index(pids, pid_t, i) };
		const struct candidate *old = g_hash_table_lookup(known, &candidate.pid);

		if (!is_ours(candidate.pid) || !proc_stat(candidate.pid, &candidate.stat))
			continue;
		candidate.command = read_command(candidate.pid);
		if (!candidate.command)
			continue;
		describe(&candidate,
			 old && old->stat.started == candidate.stat.started ? old : NULL);
		g_ptr_array_add(list, g_memdup2(&candidate, sizeof(candidate)));
	}
	g_ptr_array_sort(list, compare);
	return list;
}
