// SPDX-License-Identifier: MIT
/* percall top: the live view. */
#include "tools/top/top.h"
#include "tools/cmd/commands.h"
#include "tools/top/batch.h"
#include "tools/top/picker.h"
#include "tools/top/signals.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"

#include <unistd.h>

/* The options as typed. */
struct arguments {
	char *pid, *delay, *count, *rows, *sort, *columns, *filter, *output;
	gboolean batch, since_start, in_ticks;
};

struct request {
	struct top_options options;
	struct session_settings settings;
	pid_t pid;
	const char *file;
	char **program;
	bool batch;
};

static bool whole_number(const char *what, const char *text, double high, unsigned int *number,
			 GError **error)
{
	double value;

	if (!text)
		return true;
	if (!options_number(what, text, NULL, 1, high, &value, error))
		return false;
	*number = value;
	return *number == value || fail(error, "%s takes a whole number, not '%s'", what, text);
}

static bool parse_options(struct request *request, struct arguments *typed, int *argc, char ***argv,
			  GError **error)
{
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING, &typed->pid, "Watch a running process",
		  "PID" },
		{ "batch", 'b', 0, G_OPTION_ARG_NONE, &typed->batch,
		  "Print plain text; the default when output is not a terminal", NULL },
		{ "count", 'n', 0, G_OPTION_ARG_STRING, &typed->count,
		  "End after so many refreshes", "COUNT" },
		{ "delay", 'd', 0, G_OPTION_ARG_STRING, &typed->delay,
		  "Time between refreshes (1.5; up to 5 for a very large program)", "SECONDS" },
		{ "sort", 's', 0, G_OPTION_ARG_STRING, &typed->sort,
		  "Sort functions by this column", "COLUMN" },
		{ "columns", 'c', 0, G_OPTION_ARG_STRING, &typed->columns,
		  "Show these columns; with a leading +, add them", "COLUMN,..." },
		{ "filter", 0, 0, G_OPTION_ARG_FILENAME, &typed->filter,
		  "Show only functions with this in their names", "TEXT" },
		{ "limit", 0, 0, G_OPTION_ARG_STRING, &typed->rows,
		  "Print at most so many functions", "COUNT" },
		{ "since-start", 0, 0, G_OPTION_ARG_NONE, &typed->since_start,
		  "Show all since the start, not the last interval", NULL },
		{ "ticks", 0, 0, G_OPTION_ARG_NONE, &typed->in_ticks, "Show ticks, not time",
		  NULL },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &typed->output,
		  "Save a profile at the end", "FILE" },
		{},
	};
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
		.sort = typed->sort,
		.columns = typed->columns,
		.filter = typed->filter,
		.since_start = typed->since_start,
		.in_ticks = typed->in_ticks,
	};
	request->batch = typed->batch || !isatty(STDOUT_FILENO);
	return whole_number("-p", typed->pid, INT_MAX, (unsigned int *)&request->pid, error) &&
	       whole_number("-n", typed->count, INT_MAX, &options->count, error) &&
	       whole_number("--limit", typed->rows, INT_MAX, &options->rows, error) &&
	       (!typed->delay ||
		options_number("-d", typed->delay, "s", 0.01, 86400, &options->delay_s, error));
}

static bool parse(struct request *request, struct arguments *typed, int argc, char **argv,
		  GError **error)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			request->program = argv + i + 1;
			argc = i;
		}
	}
	if (!parse_options(request, typed, &argc, &argv, error))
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

static void arguments_clear(struct arguments *typed)
{
	char *texts[] = { typed->pid,  typed->delay,   typed->count,  typed->rows,
			  typed->sort, typed->columns, typed->filter, typed->output };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
}

int cmd_top(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct arguments typed = {};
	struct request request = {};
	int status = 0;

	if (!parse(&request, &typed, argc, argv, &error) || !run(&request, typed.output, &error))
		status = report_error(error);
	session_settings_clear(&request.settings);
	arguments_clear(&typed);
	signals_finish();
	return status;
}
