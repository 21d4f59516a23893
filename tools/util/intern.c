// SPDX-License-Identifier: MIT
#include "tools/util/intern.h"

#include <glib.h>

#define CHUNK_BYTES (64 << 10)

const char *intern_string(const char *text)
{
	static GStringChunk *strings;
	static GMutex lock;
	const char *copy;

	if (!text)
		return NULL;
	g_mutex_lock(&lock);
	strings = strings ?: g_string_chunk_new(CHUNK_BYTES);
	copy = g_string_chunk_insert_const(strings, text);
	g_mutex_unlock(&lock);
	return copy;
}
