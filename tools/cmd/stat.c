// SPDX-License-Identifier: MIT
/* percall stat: its command line, which is that of "perf stat". */
#include "tools/stat/stat.h"
#include "lib/set/machine.h"
#include "tools/cmd/commands.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"
#include "tools/util/proc.h"

#include <fcntl.h>

static struct {
	char **events, **pids, **tids;
	char *cpus, *interval, *interval_count, *timeout, *repeat, *separator, *output;
	gboolean all_cpus, per_cpu, no_inherit, detailed, json, append;
} options;

static const GOptionEntry entries[] = {
	OPTION_WORDS("event", 'e', &options.events,
		     "Count these events and groups; see 'percall list'", "EVENT,..."),
	OPTION_FLAG("detailed", 'd', &options.detailed, "Add cache events"),
	OPTION_WORDS("pid", 'p', &options.pids, "Count running processes", "PID,..."),
	OPTION_WORDS("tid", 't', &options.tids, "Count running threads", "TID,..."),
	OPTION_FLAG("all-cpus", 'a', &options.all_cpus, "Count the whole machine"),
	OPTION_WORD("cpu", 'C', &options.cpus, "Count these CPUs, as in 0,4-7", "CPUS"),
	OPTION_FLAG("no-aggr", 'A', &options.per_cpu, "Show each CPU apart"),
	OPTION_FLAG("no-inherit", 'i', &options.no_inherit, "Leave out children"),
	OPTION_WORD("interval-print", 'I', &options.interval,
		    "Print the counts of every MS milliseconds", "MS"),
	OPTION_WORD("interval-count", 0, &options.interval_count, "Stop after N intervals", "N"),
	OPTION_WORD("timeout", 0, &options.timeout, "Stop after MS milliseconds", "MS"),
	OPTION_WORD("repeat", 'r', &options.repeat,
		    "Run the command N times; print the mean and its spread", "N"),
	OPTION_WORD("field-separator", 'x', &options.separator,
		    "Print CSV, with this between the fields", "SEP"),
	OPTION_FLAG("json-output", 'j', &options.json, "Print a JSON object on each line"),
	{ "json", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options.json, NULL, NULL },
	OPTION_WORD("output", 'o', &options.output,
		    "Print to FILE rather than to stderr; - is stdout", "FILE"),
	OPTION_FLAG("append", 0, &options.append, "Add to the end of FILE"),
	{},
};

static const struct usage usage = {
	.operands = "[--] [PROGRAM [ARG...]]",
	.summary =
		"Counts events for a program and all its children, for running tasks, or for CPUs.\n"
		"With -p, -t, -a or -C, a program only sets how long; without one, Ctrl-C ends it.",
	.entries = entries,
	.command = true,
};

static bool parse_ids(const char *what, char **lists, GArray *ids, GError **error)
{
	g_autofree char *all = lists ? g_strjoinv(",", lists) : g_strdup("");
	g_auto(GStrv) words = g_strsplit_set(all, ", \t\r\n", -1);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (char **word = words; *word; word++) {
		unsigned int id = 0;

		if (!**word)
			continue;
		if (!options_whole(what, *word, NULL, 1, INT_MAX, &id, error))
			return false;
		if (!proc_is_alive(id))
			return fail(error, "no task %u is running", id);
		if (g_hash_table_add(seen, GUINT_TO_POINTER(id)))
			g_array_append_val(ids, id);
	}
	return !lists || ids->len || fail(error, "%s was given an empty list", what);
}

static bool parse_cpus(struct stat_target *target, GError **error)
{
	cpu_set_t online, both;
	char text[4096];

	if (!options.all_cpus && !options.cpus)
		return true;
	if (percall_read_text("/sys/devices/system/cpu/online", text, sizeof(text)) ||
	    !percall_parse_cpus(text, &online))
		return fail(error,
			    "cannot list the CPUs: /sys is not mounted, or there are over %d",
			    CPU_SETSIZE);
	target->cpus = online;
	if (options.cpus && !percall_parse_cpus(options.cpus, &target->cpus))
		return fail(error, "-C takes a list such as 0,4-7, not '%s'", options.cpus);
	CPU_AND(&both, &online, &target->cpus);
	return CPU_EQUAL(&both, &target->cpus) ||
	       fail(error, "-C %s: the CPUs that are online are %s", options.cpus, text);
}

static const char *find_clash(const struct stat_job *job)
{
	const struct stat_target *target = &job->target;

	if (stat_counts_command(target) && !target->command)
		return "nothing to count: name a program, or use -p PID or -a";
	if (stat_counts_cpus(target) + !!target->pids->len + !!target->tids->len > 1)
		return "choose one of processes (-p), threads (-t) and CPUs (-a, -C)";
	if (target->per_cpu && !stat_counts_cpus(target))
		return "-A shows each CPU apart, so it needs -a or -C";
	if (job->repeats > 1 && (!target->command || job->interval_ms))
		return "-r needs a program to repeat, and does not go with -I";
	if (job->interval_count && !job->interval_ms)
		return "--interval-count needs -I";
	if (options.json && options.separator)
		return "choose one of CSV (-x) and JSON (-j)";
	if (options.separator && !*options.separator)
		return "-x needs a separator, as in -x,";
	if (options.append && !options.output)
		return "--append needs -o";
	return NULL;
}

static bool make_job(struct stat_job *job, GError **error)
{
	g_autofree char *events = options.events ? g_strjoinv(",", options.events) : NULL;
	struct stat_target *target = &job->target;

	target->per_cpu = options.per_cpu;
	target->inherit = !options.no_inherit;
	job->repeats = 1;
	if (!parse_ids("-p", options.pids, target->pids, error) ||
	    !parse_ids("-t", options.tids, target->tids, error) || !parse_cpus(target, error) ||
	    !options_whole("-I", options.interval, "ms", 1, 1e9, &job->interval_ms, error) ||
	    !options_whole("--interval-count", options.interval_count, NULL, 1, 1e9,
			   &job->interval_count, error) ||
	    !options_whole("--timeout", options.timeout, "ms", 1, 1e9, &job->timeout_ms, error) ||
	    !options_whole("-r", options.repeat, NULL, 1, 1e6, &job->repeats, error))
		return false;
	if (find_clash(job))
		return fail(error, "%s", find_clash(job));
	job->rows = target->per_cpu ? CPU_COUNT(&target->cpus) : 1;
	return stat_choose_events(job, events, options.detailed, error);
}

/* Intervals are for reading as they come, so they go straight into the file, as additions do. */
static FILE *open_growing(const char *path, GError **error)
{
	struct output empty;
	int fd;

	if (options.append
		    ? !output_may_replace(path, true, error)
		    : !output_open_report(&empty, path, error) || !output_commit(&empty, error))
		return NULL;
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fdopen(fd, "a");
	fail(error, "cannot add to '%s': %s", path,
	     errno == ELOOP ? "it is a symbolic link" : g_strerror(errno));
	return NULL;
}

static bool run_to_output(const struct stat_job *job, int *status, GError **error)
{
	struct stat_output output = { .file = stderr,
				      .separator = options.separator,
				      .json = options.json };
	struct output whole;
	bool ok;

	if (!g_strcmp0(options.separator, "\\t"))
		output.separator = "\t";
	if (!options.output) {
		setvbuf(stderr, NULL, _IOLBF, 0);
		return stat_run(job, &output, status, error);
	}
	if ((options.append || job->interval_ms) && !output_is_stream(options.output)) {
		output.file = open_growing(options.output, error);
		if (!output.file)
			return false;
		ok = stat_run(job, &output, status, error);
		if (ferror(output.file) | fclose(output.file) && ok)
			return fail(error, "cannot write '%s': %s", options.output,
				    g_strerror(errno));
		return ok;
	}
	if (!output_open_report(&whole, options.output, error))
		return false;
	output.file = whole.file;
	if (stat_run(job, &output, status, error))
		return output_commit(&whole, error);
	output_abandon(&whole);
	return false;
}

int cmd_stat(int argc, char **argv)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));
	struct stat_job job = { .target = { .pids = pids, .tids = tids } };
	g_autoptr(GError) error = NULL;
	int status = 0;

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	job.target.command = argc ? argv : NULL;
	if (make_job(&job, &error) && run_to_output(&job, &status, &error))
		return status;
	report_error(error);
	return status ?: EXIT_TROUBLE;
}
