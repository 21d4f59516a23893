// SPDX-License-Identifier: MIT
/* Command lines, read the same way by every subcommand. */
#include "tools/util/options.h"
#include "tools/util/message.h"

bool options_parse(const struct usage *usage, int *argc, char ***argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);

	g_option_context_set_summary(context, usage->summary);
	g_option_context_set_strict_posix(context, usage->command);
	if (usage->shared)
		g_option_context_set_main_group(context, usage->shared);
	if (usage->entries)
		g_option_context_add_main_entries(context, usage->entries, NULL);
	if (!g_option_context_parse(context, argc, argv, error))
		return false;

	do {
		--*argc;
		++*argv;
	} while (*argc && !strcmp(**argv, "--"));
	(*argv)[*argc] = NULL;
	return true;
}

int options_choice(const char *what, const char *text, const char *const *choices, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	g_autofree char *all = NULL;

	for (int i = 0; choices[i]; i++)
		if (!g_ascii_strcasecmp(word, choices[i]))
			return i;
	all = g_strjoinv(", ", (char **)choices);
	fail(error, "unknown %s '%s'; choose one of %s", what, text, all);
	return -1;
}

bool options_number(const char *what, const char *text, const char *suffix, double low, double high,
		    double *value, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	char *end;

	*value = g_ascii_strtod(word, &end);
	if (end != word && *value >= low && *value <= high) {
		g_strchug(end);
		if (!*end || (suffix && !g_ascii_strcasecmp(end, suffix)))
			return true;
	}
	return fail(error, "%s takes a number from %g to %g, not '%s'", what, low, high, text);
}
