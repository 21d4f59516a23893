/* SPDX-License-Identifier: MIT */
/*
 * JSON as a stream, since a tree of a million paths would not fit the time or the memory allowed.
 * Jansson encodes the strings. @key is a plain literal, or NULL in an array or after put_key().
 */
#ifndef TOOLS_UTIL_JSON_H
#define TOOLS_UTIL_JSON_H

#include "tools/util/sink.h"

#include <stdbool.h>

struct json {
	bool comma; /* a value came last */
	struct sink sink;
};

static inline void put_start(struct json *json, const char *key)
{
	if (json->comma)
		sink_char(&json->sink, ',');
	json->comma = true;
	if (key) {
		sink_char(&json->sink, '"');
		sink_text(&json->sink, key);
		sink_text(&json->sink, "\":");
	}
}

static inline void put_open(struct json *json, const char *key, char bracket)
{
	put_start(json, key);
	sink_char(&json->sink, bracket);
	json->comma = false;
}

static inline void put_close(struct json *json, char bracket)
{
	sink_char(&json->sink, bracket);
	json->comma = true;
}

/* Puts the next value on a line of its own. */
static inline void put_line(struct json *json)
{
	sink_text(&json->sink, json->comma ? ",\n" : "\n");
	json->comma = false;
}

static inline void put_raw(struct json *json, const char *key, const char *encoded)
{
	put_start(json, key);
	sink_text(&json->sink, encoded);
}

static inline void put_bool(struct json *json, const char *key, bool value)
{
	put_raw(json, key, value ? "true" : "false");
}

static inline void put_count(struct json *json, const char *key, uint64_t value)
{
	put_start(json, key);
	sink_number(&json->sink, value);
}

/* null unless @known. */
static inline void put_known(struct json *json, const char *key, bool known, uint64_t value)
{
	if (known)
		put_count(json, key, value);
	else
		put_raw(json, key, "null");
}

/* To three decimals; NAN is null. */
void put_real(struct json *json, const char *key, double value);

/* NULL is null. */
void put_string(struct json *json, const char *key, const char *text);
void put_key(struct json *json, const char *text);

/* @text as a JSON string, for put_raw(). Bytes that are not UTF-8 become U+FFFD. */
char *json_quoted(const char *text);

/* Ends the line, and flushes. */
void put_end(struct json *json);

#endif
