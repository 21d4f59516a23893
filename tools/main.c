// SPDX-License-Identifier: MIT
/* The percall command: picks the subcommand. */
#include "tools/cmd/commands.h"
#include "tools/cmd/trial.h"
#include "tools/session/standby.h"
#include "tools/util/limits.h"
#include "tools/util/message.h"

#include <locale.h>
#include <stdio.h>

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary; /* NULL for one that only percall itself runs */
} commands[] = {
	{ "run", cmd_run, "profile a program and its children" },
	{ "attach", cmd_attach, "profile a process that is already running" },
	{ "top", cmd_top, "watch a process, or browse a profile" },
	{ "report", cmd_report, "print or export a profile" },
	{ "annotate", cmd_annotate, "show a function's source and instructions with samples" },
	{ "diff", cmd_diff, "compare two profiles" },
	{ "merge", cmd_merge, "add profiles together" },
	{ "serve", cmd_serve, "offer a process's profile to Prometheus and pprof" },
	{ "stat", cmd_stat, "count events for a command, a process or the machine" },
	{ "list", cmd_list, "list the events that this machine can count" },
	{ "doctor", cmd_doctor, "check that counters and probes work, and say what would help" },
	{ TRIAL_COMMAND, trial_main, NULL },
	{ STANDBY_COMMAND, standby_main, NULL },
	{},
};

static void print_usage(FILE *out)
{
	fputs("Usage: percall COMMAND [OPTION...]\n\n"
	      "Tells what each call of each function costs.\n\n",
	      out);
	for (const struct command *command = commands; command->name; command++)
		if (command->summary)
			fprintf(out, "  %-10s%s\n", command->name, command->summary);
	fputs("\nStart with: percall run -- PROGRAM\nOptions:    percall COMMAND --help\n", out);
}

int main(int argc, char **argv)
{
	/* Only the character set follows the locale: numbers read the same everywhere. */
	setlocale(LC_CTYPE, "");
	limits_raise();

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_TROUBLE;
	}
	if (argc == 3 && !strcmp(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("percall " PERCALL_VERSION);
		return 0;
	}
	for (const struct command *command = commands; command->name; command++) {
		if (!g_ascii_strcasecmp(argv[1], command->name)) {
			g_autofree char *name = g_strconcat("percall ", command->name, NULL);

			g_set_prgname(name);
			if (command->run != standby_main)
				standby_prepare();
			return command->run(argc - 1, argv + 1);
		}
	}
	message("unknown command '%s'; 'percall --help' lists them", argv[1]);
	return EXIT_TROUBLE;
}
