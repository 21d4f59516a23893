// SPDX-License-Identifier: MIT
/* Errors and notices for the user. */
#include "tools/util/message.h"
#include "tools/util/limits.h"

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

/* The system's words for these errors do not say that a limit is behind them. */
static char *limits_to_blame(const char *text)
{
	static const int codes[] = { EFBIG, EMFILE, ENOMEM };

	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
		if (g_str_has_suffix(text, g_strerror(codes[i])))
			return limits_behind(codes[i]);
	return NULL;
}

bool fail(GError **error, const char *format, ...)
{
	g_autofree char *text = NULL, *limits = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	limits = limits_to_blame(text);
	g_set_error(error, g_quark_from_static_string("percall"), 0, "%s%s%s", text,
		    limits ? ", under " : "", limits ?: "");
	return false;
}

int report_error(const GError *error)
{
	message("%s", error->message);
	return EXIT_TROUBLE;
}
