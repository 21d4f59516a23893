/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_OPTIONS_H
#define TOOLS_UTIL_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

/**
 * struct usage - a subcommand's command line
 * @operands:	what follows the options, for --help
 * @summary:	what the subcommand does, for --help
 * @entries:	its own options
 * @shared:	options that it shares with other subcommands, or NULL; consumed by options_parse()
 * @command:	the operands are a program and its arguments, so options end at the first one
 */
struct usage {
	const char *operands;
	const char *summary;
	const GOptionEntry *entries;
	GOptionGroup *shared;
	bool command;
};

/* Parses options and answers --help. Leaves only the operands in @argv, from index 0. */
bool options_parse(const struct usage *usage, int *argc, char ***argv, GError **error);

/* The index of @text in the NULL-ended @choices, ignoring case and outer spaces; or -1. */
int options_choice(const char *what, const char *text, const char *const *choices, GError **error);

/* A number from @low to @high, with an optional @suffix such as "%" or "s". */
bool options_number(const char *what, const char *text, const char *suffix, double low, double high,
		    double *value, GError **error);

#endif
