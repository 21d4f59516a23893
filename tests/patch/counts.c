// SPDX-License-Identifier: MIT
/* Prints "FILE ADDRESS CALLS NAME" for each function of a profile that was called. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/profile/file.h"
#include "tools/util/message.h"

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(profile_t) profile = profile_load(argv[argc - 1], &error);
	g_autofree uint64_t *calls = NULL;

	if (!profile)
		return report_error(error);
	calls = g_new0(uint64_t, profile->nr_functions);
	for (uint32_t i = 0; i < profile->nr_paths; i++)
		calls[profile->paths[i].function] += profile->paths[i].calls;
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];
		g_autofree char *path =
			calls[i] && function->address
				? realpath(profile->modules[function->module].path, NULL)
				: NULL;

		if (path)
			printf("%s 0x%" PRIx64 " %" PRIu64 " %s\n", strrchr(path, '/') + 1,
			       function->address, calls[i], function->name);
	}
	return 0;
}
