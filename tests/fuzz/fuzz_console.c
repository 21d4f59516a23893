// SPDX-License-Identifier: MIT
/* A program's output, on its way to top's screen. */
#include "tools/top/console.h"
#include "tools/top/draw.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) output = g_string_new_len((const char *)data, size);
	g_autoptr(GPtrArray) lines = console_lines(&(struct console){ .output = output }, 20);
	g_autoptr(GPtrArray) wrapped = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < lines->len; i++)
		text_wrap(wrapped, lines->pdata[i], 10);
	for (unsigned int i = 0; i < wrapped->len; i++)
		g_assert(text_width(wrapped->pdata[i]) <= 10);
	return 0;
}
