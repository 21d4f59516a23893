// SPDX-License-Identifier: MIT
/* Finds percall's own files from where the command lies, so that an installation can be moved. */
#include "tools/util/self.h"
#include "tools/util/message.h"

#include <stdlib.h>

/* Where "make install" puts the libraries, from the command's folder. */
#ifndef PERCALL_LIBDIR
#define PERCALL_LIBDIR "../lib"
#endif

char *self_file(const char *name, GError **error)
{
	static const char *const folders[] = { ".", PERCALL_LIBDIR "/percall", PERCALL_LIBDIR };
	g_autofree char *command = g_file_read_link("/proc/self/exe", error);
	g_autofree char *home = NULL;

	if (!command)
		return NULL;
	home = g_path_get_dirname(command);
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(home, folders[i], name, NULL);
		char *found = realpath(path, NULL);

		if (found)
			return found;
	}
	fail(error, "cannot find %s in %s or %s/" PERCALL_LIBDIR, name, home, home);
	return NULL;
}
