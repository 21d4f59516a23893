// SPDX-License-Identifier: MIT
/* percall top: the live view. */
#include "tools/top/top.h"
#include "tools/cmd/commands.h"
#include "tools/cmd/table.h"
#include "tools/top/batch.h"
#include "tools/top/picker.h"
#include "tools/top/signals.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"

#include <unistd.h>

static struct {
	char **pids, *delay, *count, *rows, *filter, *output;
	gboolean batch, since_start;
	struct table_options table;
} typed;

static const GOptionEntry entries[] = {
	OPTION_WORDS("pid", 'p', &typed.pids, "Watch a running process", "PID"),
	OPTION_FLAG("batch", 'b', &typed.batch,
		    "Print plain text; the default when output is not a terminal"),
	OPTION_WORD("count", 'n', &typed.count, "End after so many refreshes", "COUNT"),
	OPTION_WORD("delay", 'd', &typed.delay,
		    "Time between refreshes (1.5; up to 5 for a very large program)", "SECONDS"),
	TABLE_OPTIONS(&typed.table),
	OPTION_WORD("filter", 0, &typed.filter, "Show only functions with this in their names",
		    "TEXT"),
	OPTION_WORD("limit", 0, &typed.rows, "Print at most N functions, or 0 for all", "N"),
	OPTION_FLAG("since-start", 0, &typed.since_start,
		    "Show all since the start, not the last interval"),
	OPTION_WORD("output", 'o', &typed.output, "Save a profile at the end", "FILE"),
	{},
};

struct request {
	struct top_options options;
	struct session_settings settings;
	pid_t pid;
	const char *file;
	char **program;
	bool batch;
};

static bool parse_options(struct request *request, int *argc, char ***argv, GError **error)
{
	const struct usage usage = {
		.operands = "[-p PID | FILE | -- PROGRAM ARG...]",
		.summary =
			"Shows what each function of a process costs, live, or browses a profile.\n"
			"With none of the three, offers your processes to pick from.",
		.entries = entries,
		.shared = session_options(&request->settings),
	};
	struct top_options *options = &request->options;

	if (!options_parse(&usage, argc, argv, error))
		return false;
	*options = (struct top_options){
		.sort = typed.table.sort,
		.columns = typed.table.columns,
		.filter = typed.filter,
		.reverse = typed.table.reverse,
		.since_start = typed.since_start,
		.in_ticks = typed.table.in_ticks,
	};
	request->batch = typed.batch || !isatty(STDOUT_FILENO);
	return (!typed.pids || options_process(typed.pids, NULL, request->settings.all_cpus,
					       &request->pid, error)) &&
	       options_whole("-n", typed.count, NULL, 1, 1e9, &options->count, error) &&
	       options_whole("--limit", typed.rows, NULL, 0, 1e9, &options->rows, error) &&
	       options_seconds("-d", typed.delay, 0.01, 86400, &options->delay_s, error);
}

static bool parse(struct request *request, int argc, char **argv, GError **error)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			request->program = argv + i + 1;
			argc = i;
		}
	}
	if (!parse_options(request, &argc, &argv, error))
		return false;
	request->file = argv[0];
	if (request->program && !*request->program)
		return fail(error, "no program follows --");
	if (argc > 1)
		return fail(error, "top takes one profile; to start a program, put -- before it");
	if (!!request->pid + !!request->file + !!request->program > 1)
		return fail(error, "give only one of -p PID, FILE and -- PROGRAM");
	return true;
}

static bool load(struct subject *subject, const char *file, GError **error)
{
	g_autofree char *program = NULL;

	if (subject_load(subject, file, error))
		return true;
	program = g_find_program_in_path(file);
	if (program || !file[strspn(file, "0123456789")]) {
		g_autoptr(GError) cause = g_steal_pointer(error);

		fail(error, "%s\nTo watch it run: percall top %s %s", cause->message,
		     program ? "--" : "-p", file);
	}
	return false;
}

/* Leaves @subject empty if the request names none. */
static bool open_subject(const struct request *request, struct subject *subject, GError **error)
{
	if (request->file)
		return load(subject, request->file, error);
	if (request->program)
		return subject_launch(subject, &request->settings, request->program,
				      !request->batch, error);
	if (request->pid || request->settings.all_cpus)
		return subject_attach(subject, &request->settings, request->pid, error);
	return true;
}

static bool show(const struct request *request, struct subject *subject, GError **error)
{
	bool chosen = subject->saved || subject->session, ok;

	if (request->batch && chosen)
		return batch_run(subject, &request->options, error);
	if (request->batch) {
		batch_list_processes();
		return true;
	}
	if (!terminal_open(error))
		return false;
	ok = !(chosen || picker_run(subject, &request->settings)) ||
	     top_run(subject, &request->options, error);
	terminal_close();
	return ok;
}

static bool run(struct request *request, const char *output_pattern, GError **error)
{
	g_autofree char *output = NULL;
	struct subject subject = {};
	bool ok;

	if (output_pattern) {
		output = output_name(output_pattern, request->pid ?: getpid(), error);
		if (!output || !output_check(output, error))
			return false;
		request->options.output = output;
	}
	signals_catch();
	ok = open_subject(request, &subject, error) && show(request, &subject, error);
	ok = subject_close(&subject, ok ? output : NULL, ok ? error : NULL) && ok;
	request->options.output = NULL;
	return ok;
}

int cmd_top(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct request request = {};
	int status = 0;

	if (!parse(&request, argc, argv, &error) || !run(&request, typed.output, &error))
		status = report_error(error);
	session_settings_clear(&request.settings);
	signals_finish();
	return status;
}
