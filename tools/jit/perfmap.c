// SPDX-License-Identifier: MIT
/* perf-PID.map: lines of "START SIZE NAME", in hex with or without 0x. */
#include <errno.h>

#include "tools/jit/source.h"

static bool read_hex(char **text, uint64_t *value)
{
	char *start = g_strchug(*text);

	errno = 0;
	*value = g_ascii_strtoull(start, text, 16);
	return g_ascii_isxdigit(*start) && !errno && g_ascii_isspace(**text);
}

static void parse_line(struct code_source *source, const char *bytes, size_t length)
{
	g_autofree char *line = g_strndup(bytes, length);
	struct code_change change = { .kind = DUMP_LOAD, .time_ns = source->newest_ns };
	char *rest = g_strstrip(line);

	if (!*rest && !memchr(bytes, '\0', length))
		return;
	if (!read_hex(&rest, &change.code.start) || !read_hex(&rest, &change.code.size) ||
	    change.code.size > UINT64_MAX - change.code.start) {
		source->bad_entries++;
	} else if (change.code.size) {
		change.code.label = g_strdup(g_strchug(rest));
		code_source_queue(source, &change);
	}
}

void perf_map_parse(struct code_source *source, bool last)
{
	const char *text = (const char *)source->input->data, *newline;
	size_t at = 0, size = source->input->len;

	while (at < size && ((newline = memchr(text + at, '\n', size - at)) || last)) {
		size_t length = newline ? (size_t)(newline - text) - at : size - at;

		if (!source->astray)
			parse_line(source, text + at, length);
		source->astray = false;
		at = MIN(at + length + 1, size);
	}
	if (size - at > LABEL_MAX) {
		source->bad_entries += !source->astray;
		source->astray = true;
		at = size;
	}
	if (at)
		g_byte_array_remove_range(source->input, 0, at);
}
