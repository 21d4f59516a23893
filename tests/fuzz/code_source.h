/* SPDX-License-Identifier: MIT */
/* Reads a jitdump or a perf map as it grows. The first byte says by how much at a time. */
#ifndef TESTS_FUZZ_CODE_SOURCE_H
#define TESTS_FUZZ_CODE_SOURCE_H

#include "tools/jit/source.h"
#include "tools/profile/profile.h"

static int intern(void *key, void *code, void *names)
{
	(void)key;
	jit_intern(code, names);
	return false;
}

static void read_code_source(const uint8_t *bytes, size_t size, bool is_map)
{
	g_autoptr(profile_t) names = profile_new();
	struct code_source *source = code_source_new(-1, is_map);

	for (size_t at = 1; at < size; at += bytes[0] + 1) {
		g_byte_array_append(source->input, bytes + at, MIN(bytes[0] + 1U, size - at));
		if (is_map)
			perf_map_parse(source, at + bytes[0] + 1 >= size);
		else
			dump_parse(source, UINT32_MAX);
	}
	code_source_find_coming(source, size);
	code_source_advance(source, UINT64_MAX);
	g_tree_foreach(source->codes, intern, names);
	code_source_free(source);
}

#endif
