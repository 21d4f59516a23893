// SPDX-License-Identifier: MIT
#include "tools/runtime/detect.h"

#include "tools/util/proc.h"

#include <string.h>

enum runtime_kind runtime_of_file(const char *path)
{
	static const struct {
		const char *pattern;
		enum runtime_kind kind;
	} files[] = {
		{ "libjvm.so*", RUNTIME_JVM },	      { "libjli.so*", RUNTIME_JVM },
		{ "mono-sgen*", RUNTIME_MONO },	      { "mono-boehm*", RUNTIME_MONO },
		{ "libmono*-2.0.so*", RUNTIME_MONO },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		if (g_pattern_match_simple(files[i].pattern, basename(path)))
			return files[i].kind;
	return RUNTIME_NONE;
}

enum runtime_kind runtime_detect(pid_t pid)
{
	g_autofree char *maps = proc_maps(pid);
	enum runtime_kind kind = RUNTIME_NONE;
	struct region region;

	for (char *rest = maps; kind == RUNTIME_NONE && proc_next_region(&rest, &region);) {
		if (region.executable)
			kind = runtime_of_file(region.path);
	}
	return kind;
}
