/* SPDX-License-Identifier: MIT */
/* Buffered output in small pieces, several times faster than stdio. Errors stay in the FILE. */
#ifndef TOOLS_UTIL_SINK_H
#define TOOLS_UTIL_SINK_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

#define DECIMAL_SIZE 20

struct sink {
	FILE *file;
	size_t used;
	char buffer[1 << 16];
};

/* Writes @value at @to, with no NUL, and returns its end. */
char *decimal(char *to, uint64_t value);

void sink_flush(struct sink *sink);
void sink_overflow(struct sink *sink, const void *bytes, size_t size);
void sink_printf(struct sink *sink, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sink_repeat(struct sink *sink, char c, int count);

/* A finite number, to three decimals, without trailing zeros. */
void sink_real(struct sink *sink, double value);

static inline void sink_bytes(struct sink *sink, const void *bytes, size_t size)
{
	if (size > sizeof(sink->buffer) - sink->used) {
		sink_overflow(sink, bytes, size);
		return;
	}
	memcpy(sink->buffer + sink->used, bytes, size);
	sink->used += size;
}

static inline void sink_text(struct sink *sink, const char *text)
{
	sink_bytes(sink, text, strlen(text));
}

static inline void sink_char(struct sink *sink, char c)
{
	sink_bytes(sink, &c, 1);
}

static inline void sink_number(struct sink *sink, uint64_t value)
{
	if (sizeof(sink->buffer) - sink->used < DECIMAL_SIZE)
		sink_flush(sink);
	sink->used = decimal(sink->buffer + sink->used, value) - sink->buffer;
}

#endif
