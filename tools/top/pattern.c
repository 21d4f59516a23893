// SPDX-License-Identifier: MIT
#include "tools/top/pattern.h"

char **pattern_new(const char *text)
{
	char **choices = g_strsplit(text ? text : "", "|", -1);
	size_t count = 0;

	for (char **choice = choices; *choice; choice++) {
		if (*g_strstrip(*choice))
			choices[count++] = *choice;
		else
			g_free(*choice);
	}
	choices[count] = NULL;
	if (!count)
		g_clear_pointer(&choices, g_free);
	return choices;
}

bool pattern_matches(char *const *pattern, const char *name)
{
	for (; *pattern; pattern++)
		if (strcasestr(name, *pattern))
			return true;
	return false;
}

/* A library must be named from its start, or "c" would pick all of libc.so.6. */
static bool names_library(char *const *pattern, const char *name)
{
	for (; *pattern; pattern++) {
		size_t length = strlen(*pattern);

		if (!g_ascii_strncasecmp(name, *pattern, length) && g_str_has_prefix(name, "lib") &&
		    length > strlen("lib"))
			return true;
	}
	return false;
}

bool *pattern_functions(char *const *pattern, const struct profile *profile)
{
	g_autofree bool *modules = NULL;
	bool *functions;

	if (!pattern)
		return NULL;
	modules = g_new(bool, profile->nr_modules);
	for (uint32_t i = 0; i < profile->nr_modules; i++)
		modules[i] = names_library(pattern, profile->modules[i].name);
	functions = g_new(bool, profile->nr_functions + 1);
	for (uint32_t i = 0; i < profile->nr_functions; i++)
		functions[i] = modules[profile->functions[i].module] ||
			       pattern_matches(pattern, profile->functions[i].name);
	return functions;
}
