// SPDX-License-Identifier: MIT
#include "lib/preload/v8.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/jit/requests.h"
#include "lib/jit/v8.h"
#include "lib/preload/preload.h"

PRELOAD_EXPORT void v8_set_flags(const char *flags) __asm__(V8_SET_FLAGS) __attribute__((weak));

static bool mentions(char **argv, const char *text)
{
	const char *options = getenv("NODE_OPTIONS");

	while (*argv && !strstr(*argv, text))
		argv++;
	return *argv || (options && strstr(options, text));
}

/* With our flags, V8 would save interpreter stubs that crash each later start from the snapshot. */
static bool builds_snapshot(char **argv)
{
	static const char *const options[] = { "--build-snapshot", "--build_snapshot",
					       "--build-sea",	   "--build_sea",
					       "sea-config",	   "sea_config" };
	bool found = false;

	for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++)
		found |= mentions(argv, options[i]);
	return found;
}

/* Through V8 itself, since the program and its children could see a change to NODE_OPTIONS. */
void have_v8_name_code(char **argv)
{
	char path[32];

	if (!v8_set_flags || builds_snapshot(argv))
		return;
	v8_set_flags("--interpreted-frames-native-stack");
	if (mentions(argv, "-prof") || mentions(argv, "_prof") || mentions(argv, "--log"))
		return;

	/*
	 * V8 aborts if it cannot write the map. It also starts a log, which goes to the working
	 * folder by default and to stdout if given /dev/null; "+" is a temporary file with no name.
	 */
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (percall_link_give(
		    PERCALL_LINK_CODE_MAP,
		    open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600)))
		v8_set_flags("--perf-basic-prof --no-logfile-per-isolate --logfile=+");
}
