// SPDX-License-Identifier: MIT
/* Jitdumps and perf maps. The first byte says which, and in what pieces the file is read. */
#include "tools/jit/source.h"
#include "tools/profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static int intern(void *key, void *code, void *names)
{
	(void)key;
	jit_intern(code, names);
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_autoptr(profile_t) names = profile_new();
	struct code_source *source = code_source_new(-1, size && bytes[0] & 1);

	for (size_t at = 1; at < size; at += bytes[0] + 1) {
		g_byte_array_append(source->input, bytes + at, MIN(bytes[0] + 1U, size - at));
		if (source->is_map)
			perf_map_parse(source, at + bytes[0] + 1 >= size);
		else
			dump_parse(source, UINT32_MAX);
	}
	code_source_advance(source, UINT64_MAX);
	g_tree_foreach(source->codes, intern, names);
	code_source_free(source);
	return 0;
}
