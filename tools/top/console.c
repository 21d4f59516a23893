// SPDX-License-Identifier: MIT
#include "tools/top/console.h"
#include "tools/util/message.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <unistd.h>

#define TAB_WIDTH 8
#define READS_AT_ONCE 64

struct console *console_new(GError **error)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	struct console *console;
	int master, terminal;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (openpty(&master, &terminal, NULL, NULL, &size)) {
		fail(error, "cannot make a terminal for the program: %s", g_strerror(errno));
		return NULL;
	}
	fcntl(master, F_SETFD, FD_CLOEXEC);
	fcntl(terminal, F_SETFD, FD_CLOEXEC);
	fcntl(master, F_SETFL, O_NONBLOCK);

	console = g_new0(struct console, 1);
	console->fd = master;
	console->terminal = terminal;
	console->output = g_string_new(NULL);
	for (int fd = 0; fd < 3; fd++)
		console->stdio[fd] = isatty(fd) ? terminal : fd;
	return console;
}

void console_free(struct console *console)
{
	close(console->terminal);
	close(console->fd);
	g_string_free(console->output, true);
	g_free(console);
}

bool console_read(struct console *console)
{
	GString *output = console->output;
	char buffer[4096];
	int reads = 0;
	ssize_t size;

	while (reads < READS_AT_ONCE && (size = read(console->fd, buffer, sizeof(buffer))) > 0) {
		g_string_append_len(output, buffer, size);
		reads++;
	}
	if (output->len > 2 * CONSOLE_KEPT) {
		console->dropped += output->len - CONSOLE_KEPT;
		g_string_erase(output, 0, output->len - CONSOLE_KEPT);
	}
	return reads;
}

bool console_type(struct console *console, const char *line)
{
	return dprintf(console->fd, "%s\n", line) > 0;
}

/* What a terminal would be left showing of one line, without its colours. */
static char *plain_line(const char *at, const char *end)
{
	GString *line = g_string_new(NULL);

	for (; at < end; at++) {
		if (*at == '\033' && at + 1 < end && at[1] == '[') {
			for (at += 2; at < end && (*at < '@' || *at > '~');)
				at++;
		} else if (*at == '\r') {
			if (at + 1 < end && at[1] != '\r')
				g_string_truncate(line, 0);
		} else if (*at == '\t') {
			g_string_append_printf(line, "%*s",
					       (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
		} else if (*at) {
			g_string_append_c(line, *at);
		}
	}
	return g_string_free(line, false);
}

GPtrArray *console_lines(const struct console *console, unsigned int count)
{
	const char *start = console->output->str, *end = start + console->output->len, *at = end;
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	while (at > start && count--) {
		const char *newline = memrchr(start, '\n', at - 1 - start);

		at = newline ? newline + 1 : start;
	}
	while (at < end) {
		const char *newline = memchr(at, '\n', end - at);

		g_ptr_array_add(lines, plain_line(at, newline ? newline : end));
		at = newline ? newline + 1 : end;
	}
	return lines;
}

void console_replay(const struct console *console)
{
	if (console->dropped)
		message("the first %zu bytes of the program's output have scrolled away",
			console->dropped);
	fwrite(console->output->str, 1, console->output->len, stdout);
	fflush(stdout);
}
