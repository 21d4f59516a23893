/* SPDX-License-Identifier: MIT */
/* A terminal of its own for a program that top starts, so that its output leaves the screen alone.
 */
#ifndef TOOLS_TOP_CONSOLE_H
#define TOOLS_TOP_CONSOLE_H

#include <glib.h>
#include <stdbool.h>

/* At least this much of the latest output is kept. */
#define CONSOLE_KEPT (1 << 20)

struct console {
	int fd;
	int stdio[3]; /* for the program: this terminal, or what the user redirected */
	int terminal;
	GString *output;
	size_t dropped;
};

struct console *console_new(GError **error);
void console_free(struct console *console);

/* Takes in what the program has written. Returns false if there was nothing. */
bool console_read(struct console *console);

/* Types @line and Enter. */
bool console_type(struct console *console, const char *line);

/* Up to @count of the last lines, as plain text. */
GPtrArray *console_lines(const struct console *console, unsigned int count);

/* Writes what was kept to standard output, as the program would have. */
void console_replay(const struct console *console);

#endif
