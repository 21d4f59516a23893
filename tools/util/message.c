// SPDX-License-Identifier: MIT
/* Errors and notices for the user. */
#include "tools/util/message.h"

#include <stdio.h>

bool is_plain_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

bool colour_is_refused(void)
{
	return *(g_getenv("NO_COLOR") ?: "");
}

char *printable(const char *text)
{
	g_autofree char *valid = NULL;
	GString *out;

	if (is_plain_ascii(text))
		return g_strdup(text);
	valid = g_utf8_make_valid(text, -1);
	out = g_string_sized_new(strlen(valid));
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(out, g_unichar_isprint(c) ? c : '?');
	}
	return g_string_free(out, false);
}

void message(const char *format, ...)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);

	lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++) {
		g_autofree char *safe = printable(*line);

		fprintf(stderr, "%s%s\n", line == lines ? "percall: " : "         ", safe);
	}
}

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(
		error, g_error_new_valist(g_quark_from_static_string("percall"), 0, format, args));
	va_end(args);
	return false;
}

int report_error(const GError *error)
{
	message("%s", error->message);
	return EXIT_TROUBLE;
}
