// SPDX-License-Identifier: MIT
/* percall run: profiles a program and everything that it starts. */
#include "tools/cmd/commands.h"
#include "tools/cmd/recording.h"
#include "tools/report/report.h"
#include "tools/session/standby.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Stands in for a closed stdin, stdout or stderr, in the tool alone, so that no file lands there.
 */
static int open_null(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	return fd;
}

/*
 * The program has inherited the tool's descriptors. If the tool held on to them, the other end of a
 * pipe would not notice when the program closes its own. The tool's own are all close-on-exec.
 */
static void let_go_of_descriptors(int null)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	const char *name;

	while (folder && (name = g_dir_read_name(folder))) {
		int fd = strtol(name, NULL, 10);

		if (fd != STDERR_FILENO && !fcntl(fd, F_GETFD))
			dup3(null, fd, O_CLOEXEC);
	}
}

/* As a shell has it. */
static int launch_failure(const GError *error)
{
	int status = report_error(error);

	if (error->domain == SESSION_EXEC_ERROR)
		return error->code == ENOENT ? 127 : 126;
	return status;
}

int cmd_run(int argc, char **argv)
{
	static struct session_settings settings;
	static struct recording recording = { .summarize = report_summary };
	const GOptionEntry entries[] = { RECORDING_OPTIONS(&recording), {} };
	const struct usage usage = {
		.operands = "-- PROGRAM [ARG...]",
		.summary = "Runs a program, and profiles it with everything that it starts.",
		.entries = entries,
		.shared = session_options(&settings),
		.command = true,
	};
	g_autoptr(GError) error = NULL;
	int null = open_null(), status;
	struct session *session;
	bool saved;

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	if (!argc) {
		message("name a program to run, as in: percall run -- ./prog ARG");
		return EXIT_TROUBLE;
	}
	if (!recording_prepare(&recording, -1, &error))
		return report_error(error);
	session = session_launch(&settings, argv, NULL, &error);
	if (!session)
		return launch_failure(error);
	if (!recording.output || !output_is_stream(recording.output))
		let_go_of_descriptors(null);

	saved = recording_run(&recording, session);
	status = standby_wait(session, &recording.signals);
	session_free(session);
	return saved || status ? signals_mirror(status) : EXIT_TROUBLE;
}
