// SPDX-License-Identifier: MIT
#include "tools/top/processes.h"
#include "tools/live/live.h"
#include "tools/runtime/detect.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STAT_UTIME = 11,
	STAT_STIME = 12,
	STAT_THREADS = 17,
	STAT_STARTTIME = 19,
};

static void candidate_free(void *data)
{
	g_free(((struct candidate *)data)->command);
	g_free(data);
}

static char *read_proc(pid_t pid, const char *name, size_t *size)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;

	return g_file_get_contents(path, &text, size, NULL) ? g_steal_pointer(&text) : NULL;
}

static bool read_stat(struct candidate *candidate)
{
	g_autofree char *text = read_proc(candidate->pid, "stat", NULL);
	const char *name_end = text ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", STAT_STARTTIME + 2) : NULL;

	if (!fields || g_strv_length(fields) <= STAT_STARTTIME)
		return false;
	candidate->cpu =
		strtoull(fields[STAT_UTIME], NULL, 10) + strtoull(fields[STAT_STIME], NULL, 10);
	candidate->threads = strtoul(fields[STAT_THREADS], NULL, 10);
	candidate->started = strtoull(fields[STAT_STARTTIME], NULL, 10);
	return true;
}

/* NULL for a kernel thread or a zombie. */
static char *read_command(pid_t pid)
{
	size_t size = 0;
	g_autofree char *text = read_proc(pid, "cmdline", &size);

	for (size_t i = 0; i < size; i++)
		if (!text[i])
			text[i] = ' ';
	return size ? g_strchomp(g_steal_pointer(&text)) : NULL;
}

static bool is_ours(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", pid);
	struct stat status;

	return pid > 0 && pid != getpid() && !stat(path, &status) &&
	       (!geteuid() || status.st_uid == geteuid());
}

static void describe(struct candidate *candidate, const struct candidate *before)
{
	static const char *const runtimes[] = {
		[RUNTIME_NONE] = "", [RUNTIME_JVM] = "Java", [RUNTIME_MONO] = "Mono"
	};
	double hz = sysconf(_SC_CLK_TCK), seconds;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	candidate->seen_us = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
	seconds = candidate->seen_us / 1e6 -
		  (before ? before->seen_us / 1e6 : candidate->started / hz);
	candidate->cpu_percent =
		100 * (candidate->cpu - (before ? before->cpu : 0)) / hz / MAX(seconds, 1 / hz);

	/* A process that has not run has not loaded anything either. */
	if (before && before->cpu == candidate->cpu &&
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
	g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
	const char *name;

	for (unsigned int i = 0; before && i < before->len; i++)
		g_hash_table_add(known, before->pdata[i]);
	while (folder && (name = g_dir_read_name(folder))) {
		struct candidate candidate = { .pid = strtol(name, NULL, 10) };
		const struct candidate *old = g_hash_table_lookup(known, &candidate.pid);

		if (!is_ours(candidate.pid) || !read_stat(&candidate))
			continue;
		candidate.command = read_command(candidate.pid);
		if (!candidate.command)
			continue;
		describe(&candidate, old && old->started == candidate.started ? old : NULL);
		g_ptr_array_add(list, g_memdup2(&candidate, sizeof(candidate)));
	}
	g_ptr_array_sort(list, compare);
	return list;
}
