// SPDX-License-Identifier: MIT
/* The slow paths of buffered output. */
#include "tools/util/sink.h"

#include <math.h>

char *decimal(char *to, uint64_t value)
{
	char *end = to + 1;

	for (uint64_t limit = 10; end < to + DECIMAL_SIZE && value >= limit; limit *= 10)
		end++;
	for (char *at = end; at > to; value /= 10)
		*--at = '0' + value % 10;
	return end;
}

void sink_flush(struct sink *sink)
{
	fwrite(sink->buffer, 1, sink->used, sink->file);
	sink->used = 0;
}

void sink_overflow(struct sink *sink, const void *bytes, size_t size)
{
	sink_flush(sink);
	if (size > sizeof(sink->buffer)) {
		fwrite(bytes, 1, size, sink->file);
	} else {
		memcpy(sink->buffer, bytes, size);
		sink->used = size;
	}
}

void sink_printf(struct sink *sink, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	sink_text(sink, text);
}

void sink_repeat(struct sink *sink, char c, int count)
{
	while (count-- > 0)
		sink_char(sink, c);
}

void sink_real(struct sink *sink, double value)
{
	uint64_t scaled;

	if (fabs(value) >= 1e15) {
		sink_printf(sink, "%.0f", value);
		return;
	}
	scaled = (uint64_t)fabs(value) * 1000 +
		 (uint64_t)(1000 * (fabs(value) - (uint64_t)fabs(value)) + 0.5);
	if (value < 0 && scaled)
		sink_char(sink, '-');
	sink_number(sink, scaled / 1000);
	scaled %= 1000;
	if (scaled)
		sink_char(sink, '.');
	for (; scaled; scaled = scaled % 100 * 10)
		sink_char(sink, '0' + scaled / 100);
}
