/* SPDX-License-Identifier: MIT */
/* Command lines, read the same way by every subcommand. */
#ifndef TOOLS_UTIL_OPTIONS_H
#define TOOLS_UTIL_OPTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* GOptionEntry, in short. Words are taken as bytes, so that they arrive unchanged in any locale. */
/* clang-format off */
#define OPTION_FLAG(name, letter, flag, help) \
	{ name, letter, 0, G_OPTION_ARG_NONE, flag, help, NULL }
#define OPTION_WORD(name, letter, word, help, operand) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME, word, help, operand }
#define OPTION_WORDS(name, letter, words, help, operand) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, words, help, operand }
/* clang-format on */

/**
 * struct shared_options - options that several subcommands take
 * @entries:	freed by options_parse()
 * @data:	for their callbacks, and for @check
 * @check:	runs once all are read
 */
struct shared_options {
	GOptionEntry *entries;
	void *data;
	GOptionParseFunc check;
};

/**
 * struct usage - a subcommand's command line
 * @operands:	what follows the options, for --help
 * @summary:	what the subcommand does, for --help
 * @entries:	its own options
 * @shared:	all zeros for none
 * @command:	the operands are a program and its arguments, so options end at the first one
 */
struct usage {
	const char *operands;
	const char *summary;
	const GOptionEntry *entries;
	struct shared_options shared;
	bool command;
};

/* Parses options and answers --help. Points @argv to the operands, which last until the end. */
bool options_parse(const struct usage *usage, int *argc, char ***argv, GError **error);

/* The index of @text in the NULL-ended @choices, ignoring case and outer spaces; or -1. */
int options_choice(const char *what, const char *text, const char *const *choices, GError **error);

/*
 * A number from @low to @high, with an optional @suffix such as "%". These three leave the result
 * as it is if @text is NULL.
 */
bool options_number(const char *what, const char *text, const char *suffix, double low, double high,
		    double *value, GError **error);
bool options_whole(const char *what, const char *text, const char *suffix, double low, double high,
		   unsigned int *value, GError **error);

/* Seconds, unless a unit from "ns" to "h" follows. */
bool options_seconds(const char *what, const char *text, double low, double high, double *seconds,
		     GError **error);

/*
 * The one process that is named, by -p in @pids or among the @operands; 0 for the @whole_machine.
 * Either list may be NULL.
 */
bool options_process(char *const *pids, char *const *operands, bool whole_machine, pid_t *pid,
		     GError **error);

/* The names in @list, without outer spaces. The comma of "Map<int, long>::get" is the name's. */
char **options_names(const char *list);

#endif
