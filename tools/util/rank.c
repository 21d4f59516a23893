// SPDX-License-Identifier: MIT
/* The rank of this process in an MPI job, and names for output that keep ranks apart. */
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <glob.h>

/* No process has this number. */
#define ANY_PID 2147483647

static int number_from(const char *variable)
{
	g_autofree char *text = g_strstrip(g_strdup(getenv(variable) ?: ""));
	guint64 value;

	return g_ascii_string_to_unsigned(text, 10, 0, INT_MAX, &value, NULL) ? (int)value : -1;
}

/* Slurm comes last: an mpirun inside one of its jobs numbers the ranks itself. */
static const struct launcher {
	const char *rank, *size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "PMIX_RANK", "SLURM_NTASKS" },
	{ "SLURM_PROCID", "SLURM_NTASKS" },
	{},
};

static const struct launcher *find_launcher(void)
{
	for (const struct launcher *launcher = launchers; launcher->rank; launcher++)
		if (number_from(launcher->rank) >= 0)
			return launcher;
	return NULL;
}

int output_rank(void)
{
	const struct launcher *launcher = find_launcher();

	return launcher ? number_from(launcher->rank) : -1;
}

char *output_name(const char *pattern, pid_t pid, GError **error)
{
	const struct launcher *launcher = find_launcher();
	g_autoptr(GString) name = g_string_new(NULL);
	int rank = output_rank();
	bool unique = false;

	for (const char *at = pattern ?: OUTPUT_DEFAULT_NAME; *at; at++) {
		if (*at != '%' || *++at == '%') {
			g_string_append_c(name, *at);
		} else if (*at == 'h') {
			g_string_append(name, g_get_host_name());
		} else if (*at == 'p' || *at == 'r') {
			g_string_append_printf(name, "%d", *at == 'p' ? pid : MAX(rank, 0));
			unique = true;
		} else {
			fail(error,
			     "'%s' has an unknown %%; use %%r (rank), %%h (host), %%p (pid) or %%%%",
			     pattern);
			return NULL;
		}
	}
	if (launcher && !unique && !output_is_stream(name->str) &&
	    (rank || number_from(launcher->size) != 1))
		g_string_append_printf(name, ".%d", rank);
	return g_strdup(name->str);
}

/* A pattern for glob() that matches @name with any number in the place of ANY_PID. */
static char *with_wildcards(const char *name)
{
	GString *pattern = g_string_new(NULL);

	for (; *name; name++)
		g_string_append_printf(pattern, strchr("*?[\\", *name) ? "\\%c" : "%c", *name);
	g_string_replace(pattern, G_STRINGIFY(ANY_PID), "[1-9]*", 0);
	return g_string_free(pattern, false);
}

bool output_check_pattern(const char *pattern, GError **error)
{
	g_autofree char *name = output_name(pattern, ANY_PID, error);
	g_autofree char *wildcards = NULL;
	const char *number;
	glob_t found = {};
	bool good = true;

	if (!name || !output_check(name, error))
		return false;
	number = strstr(name, G_STRINGIFY(ANY_PID));
	if (!number)
		return true;
	wildcards = with_wildcards(name);
	glob(wildcards, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; good && i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		g_autofree char *named =
			output_name(pattern, strtol(path + (number - name), NULL, 10), NULL);

		good = strcmp(named, path) != 0 || output_may_replace(path, false, error);
	}
	globfree(&found);
	return good;
}
