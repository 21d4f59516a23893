/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_MESSAGE_H
#define TOOLS_UTIL_MESSAGE_H

#include <glib.h>
#include <stdbool.h>

/* Exit status of a subcommand that failed, or was called wrongly. */
#define EXIT_TROUBLE 2

/* Prints "percall: ..." and a newline to stderr, with control characters made harmless. */
void message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Sets *@error to a sentence that names the cause, and returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints @error and returns EXIT_TROUBLE. */
int report_error(const GError *error);

/* A copy of @text as valid UTF-8, with each control or bidi character replaced by '?'. */
char *printable(const char *text);

/* Whether @text is all printable ASCII. */
bool is_plain_ascii(const char *text);

/* By NO_COLOR. */
bool colour_is_refused(void);

#endif
