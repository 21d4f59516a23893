// SPDX-License-Identifier: MIT
/* percall attach: profiles a process that is already running, and leaves it as it was. */
#include "tools/cmd/commands.h"
#include "tools/cmd/recording.h"
#include "tools/report/report.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

static bool parse(int argc, char **argv, struct session_settings *settings,
		  struct recording *recording, pid_t *pid, GError **error)
{
	g_autofree char *seconds = NULL;
	g_auto(GStrv) pids = NULL;
	const GOptionEntry entries[] = {
		OPTION_WORDS("pid", 'p', &pids, "The process", "PID"),
		OPTION_WORD("for", 0, &seconds, "Stop after this long; by default at Ctrl-C",
			    "SECONDS"),
		RECORDING_OPTIONS(recording),
		{},
	};
	const struct usage usage = {
		.operands = "-p PID",
		.summary = "Profiles a running process, and leaves it as it was.",
		.entries = entries,
		.shared = session_options(settings),
	};

	return options_parse(&usage, &argc, &argv, error) &&
	       options_process(pids, argv, settings->all_cpus, pid, error) &&
	       options_seconds("--for", seconds, 0.001, 1e9, &recording->seconds, error);
}

int cmd_attach(int argc, char **argv)
{
	static struct session_settings settings;
	static struct recording recording = { .summarize = report_summary };
	g_autoptr(GError) error = NULL;
	struct session *session;
	pid_t pid = 0;
	bool saved;

	if (!parse(argc, argv, &settings, &recording, &pid, &error) ||
	    !recording_prepare(&recording, pid, &error))
		return report_error(error);
	session = session_attach(&settings, pid, &error);
	if (!session)
		return report_error(error);
	if (!recording.quiet && !recording.seconds)
		message("measuring %s; Ctrl-C stops", session_command(session));

	saved = recording_run(&recording, session);
	session_free(session);
	return saved ? 0 : EXIT_TROUBLE;
}
