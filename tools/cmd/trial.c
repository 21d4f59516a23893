// SPDX-License-Identifier: MIT
/*
 * The trials start the real commands, as a user would. That matters for attach, since Yama lets a
 * process trace its own children where it may trace no others.
 */
#include "tools/cmd/trial.h"
#include "tools/profile/file.h"
#include "tools/util/message.h"

#include <sys/wait.h>
#include <unistd.h>

#define COUNTED "trial_counted_function"

/* Counters have tests of their own, so these use the source that always works. */
#define OPTIONS "-o", "-", "--source", "clock", "--overhead", "0", "--only", COUNTED

/* A running "percall run" or "percall attach". */
struct tool {
	pid_t pid;
	FILE *out, *err;
	GString *said;
};

unsigned int trial_counted_function(unsigned int sum, unsigned int number)
{
	volatile unsigned int kept = number;

	return sum + kept;
}

/* Makes its calls once its input has ended. */
int trial_main(int, char **)
{
	typeof(trial_counted_function) *volatile counted = trial_counted_function;
	unsigned int sum = 0;

	while (getchar() != EOF)
		;
	for (unsigned int i = 1; i <= TRIAL_CALLS; i++)
		sum = counted(sum, i);
	return sum != TRIAL_CALLS * (TRIAL_CALLS + 1) / 2;
}

static bool start_tool(struct tool *tool, const char *const *argv, GError **error)
{
	int out, err;

	if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
				      NULL, &tool->pid, NULL, &out, &err, error))
		return false;
	tool->out = fdopen(out, "r");
	tool->err = fdopen(err, "r");
	tool->said = g_string_new(NULL);
	return true;
}

/* Keeps the tool's messages until it says that it is measuring, or ends. */
static void listen_to(struct tool *tool)
{
	g_autofree char *line = NULL;
	size_t size;

	while (getline(&line, &size, tool->err) > 0 && !strstr(line, "Ctrl-C stops")) {
		const char *text = g_str_has_prefix(line, "percall:") ? strchr(line, ' ') : line;

		g_string_append_printf(tool->said, "\n%s", g_strstrip((char *)text));
	}
}

static uint64_t counted_calls(const struct profile *profile)
{
	uint64_t calls = 0;

	for (uint32_t i = 0; profile && i < profile->nr_paths; i++)
		if (!strcmp(profile->functions[profile->paths[i].function].name, COUNTED))
			calls += profile->paths[i].calls;
	return calls;
}

static bool ends_well(pid_t pid)
{
	int status;

	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && !status;
}

static bool judge(struct tool *tool, bool subject_is_well, GError **error)
{
	g_autoptr(profile_t) profile = profile_read(tool->out, "the profile", NULL);
	g_autoptr(GString) said = tool->said;
	uint64_t calls = counted_calls(profile);
	bool tool_is_well = ends_well(tool->pid);

	fclose(tool->out);
	fclose(tool->err);
	if (calls == TRIAL_CALLS && tool_is_well && subject_is_well)
		return true;
	if (!subject_is_well || (profile && !tool_is_well))
		return fail(error, "the process did not end as it should%s", said->str);
	if (!calls)
		return fail(error, "no call was counted%s", said->str);
	return fail(error, "%" G_GUINT64_FORMAT " calls were counted, not %d%s", calls, TRIAL_CALLS,
		    said->str);
}

bool trial_run(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	const char *argv[] = { self, "run", "-q", OPTIONS, "--", self, TRIAL_COMMAND, NULL };
	struct tool tool;

	/* So small a profile fits into the pipe, so the messages can be read first. */
	if (!self || !start_tool(&tool, argv, error))
		return false;
	listen_to(&tool);
	return judge(&tool, true, error);
}

bool trial_attach(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	char *subject_argv[] = { self, TRIAL_COMMAND, NULL }, pid[16];
	const char *argv[] = { self, "attach", OPTIONS, "-p", pid, NULL };
	bool started, is_well;
	struct tool tool;
	pid_t subject;
	int input;

	if (!self || !g_spawn_async_with_pipes(NULL, subject_argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
					       NULL, NULL, &subject, &input, NULL, NULL, error))
		return false;
	g_snprintf(pid, sizeof(pid), "%d", subject);
	started = start_tool(&tool, argv, error);
	if (started)
		listen_to(&tool);
	close(input);
	is_well = ends_well(subject);
	return started && judge(&tool, is_well, error);
}
