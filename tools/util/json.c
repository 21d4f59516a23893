// SPDX-License-Identifier: MIT
/* JSON's strings and reals. */
#include "tools/util/json.h"

#include <jansson.h>
#include <math.h>

char *json_quoted(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	json_auto_t *string = json_string_nocheck(valid);

	/* Pure ASCII keeps C1 controls and bidi marks away from a terminal. */
	return json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

void put_string(struct json *json, const char *key, const char *text)
{
	g_autofree char *quoted = NULL;
	const char *end = text;

	while (end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	if (end && !*end) {
		put_raw(json, key, "\"");
		sink_bytes(&json->sink, text, end - text);
		sink_char(&json->sink, '"');
		return;
	}
	quoted = text ? json_quoted(text) : NULL;
	put_raw(json, key, quoted ?: "null");
}

void put_key(struct json *json, const char *text)
{
	put_string(json, NULL, text);
	sink_char(&json->sink, ':');
	json->comma = false;
}

void put_real(struct json *json, const char *key, double value)
{
	put_start(json, key);
	if (isfinite(value))
		sink_real(&json->sink, value);
	else
		sink_text(&json->sink, "null");
}

void put_end(struct json *json)
{
	sink_char(&json->sink, '\n');
	sink_flush(&json->sink);
}
