// SPDX-License-Identifier: MIT
#include "tools/util/options.h"
#include "tools/util/message.h"

#include <math.h>

#define SEVERAL "for several, start a percall for each"

static bool takes_value(const struct usage *usage, const char *name, char letter)
{
	const GOptionEntry *tables[] = { usage->entries, usage->shared.entries };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		for (const GOptionEntry *entry = tables[i]; entry && entry->long_name; entry++)
			if (name ? !strcmp(name, entry->long_name) : letter == entry->short_name)
				return entry->arg != G_OPTION_ARG_NONE &&
				       !(entry->flags & G_OPTION_FLAG_OPTIONAL_ARG);
	return false;
}

/* People write "-p123" and "-x,", which GLib takes only as two words. */
static void detach_values(const struct usage *usage, char **at, char **end, GStrvBuilder *words)
{
	g_strv_builder_add(words, *at++);
	while (at < end && strcmp(*at, "--") != 0 && (**at == '-' || !usage->command)) {
		const char *word = *at++;
		bool is_long = g_str_has_prefix(word, "--");
		bool wants_value = is_long && takes_value(usage, word + 2, 0);
		size_t length = is_long || *word != '-' ? strlen(word) : 1;
		g_autofree char *option = NULL;

		while (word[length] && !wants_value)
			wants_value = takes_value(usage, NULL, word[length++]);
		option = g_strndup(word, length);
		g_strv_builder_add(words, option);
		if (wants_value && (word[length] || at < end))
			g_strv_builder_add(words, word[length] ? word + length : *at++);
	}
	while (at < end)
		g_strv_builder_add(words, *at++);
}

bool options_parse(const struct usage *usage, int *argc, char ***argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
	GOptionGroup *group = g_option_group_new("", "", "", usage->shared.data, NULL);
	g_autofree GOptionEntry *shared = usage->shared.entries;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	static char **words;

	g_option_context_set_summary(context, usage->summary);
	g_option_context_set_strict_posix(context, usage->command);
	g_option_context_set_main_group(context, group);
	g_option_group_set_parse_hooks(group, NULL, usage->shared.check);
	if (shared)
		g_option_group_add_entries(group, shared);
	g_option_group_add_entries(group, usage->entries);

	detach_values(usage, *argv, *argv + *argc, builder);
	g_strfreev(words);
	words = g_strv_builder_end(builder);
	if (!g_option_context_parse_strv(context, &words, error))
		return false;
	for (*argv = words + 1; **argv && !strcmp(**argv, "--");)
		++*argv;
	*argc = g_strv_length(*argv);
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

/* NAN unless @text is a number, alone or followed by @suffix. */
static double number_in(const char *text, const char *suffix)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	char *end;
	double value = g_ascii_strtod(word, &end);

	g_strchug(end);
	return end != word && (!*end || (suffix && !g_ascii_strcasecmp(end, suffix))) ? value : NAN;
}

bool options_number(const char *what, const char *text, const char *suffix, double low, double high,
		    double *value, GError **error)
{
	if (!text)
		return true;
	*value = number_in(text, suffix);
	return (*value >= low && *value <= high) ||
	       fail(error, "%s takes a number from %.10g to %.10g, not '%s'", what, low, high,
		    text);
}

bool options_whole(const char *what, const char *text, const char *suffix, double low, double high,
		   unsigned int *value, GError **error)
{
	double number = *value;

	if (!options_number(what, text, suffix, low, high, &number, error))
		return false;
	*value = number;
	return *value == number || fail(error, "%s takes a whole number, not '%s'", what, text);
}

bool options_seconds(const char *what, const char *text, double low, double high, double *seconds,
		     GError **error)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "s", 1e9 },   { "ns", 1 },   { "us", 1e3 },   { "µs", 1e3 },  { "ms", 1e6 },
		      { "sec", 1e9 }, { "m", 6e10 }, { "min", 6e10 }, { "h", 3.6e12 } };
	double value = NAN;

	if (!text)
		return true;
	for (size_t i = 0; isnan(value) && i < G_N_ELEMENTS(units); i++)
		value = number_in(text, units[i].name) * units[i].ns / 1e9;
	*seconds = value;
	return (value >= low && value <= high) ||
	       fail(error,
		    "%s takes a number of seconds from %.10g to %.10g, or a time such as 5m, not '%s'",
		    what, low, high, text);
}

bool options_process(char *const *pids, char *const *operands, bool whole_machine, pid_t *pid,
		     GError **error)
{
	char *const *lists[] = { pids, operands };
	const char *text = NULL;
	unsigned int number = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (char *const *word = lists[i]; word && *word; word++) {
			if (text)
				return fail(error,
					    "name one process, not both '%s' and '%s'; " SEVERAL,
					    text, *word);
			text = *word;
		}
	}
	if (!text == !whole_machine)
		return fail(error,
			    "name either a process with -p PID, or the whole machine with -a");
	if (!options_whole("-p", text, NULL, 1, INT_MAX, &number, NULL))
		return fail(error, "-p takes the number of one process, not '%s'%s", text,
			    text && strpbrk(text, ", \n") ? "; " SEVERAL : "");
	*pid = number;
	return true;
}

static void add_name(GStrvBuilder *names, const char *start, const char *end)
{
	g_autofree char *name = g_strstrip(g_strndup(start, end - start));

	if (*name)
		g_strv_builder_add(names, name);
}

char **options_names(const char *list)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	const char *start = list, *at;
	int depth = 0;

	for (at = list; *at; at++) {
		if (at - start >= 8 && !strncmp(at - 8, "operator", 8)) {
			at += strspn(at, "<>,");
			if (!*at)
				break;
		}
		if (strchr("<([", *at)) {
			depth++;
		} else if (strchr(">)]", *at) && depth) {
			depth--;
		} else if ((*at == ',' && !depth) || *at == '\n' || *at == '\r') {
			add_name(names, start, at);
			start = at + 1;
			depth = 0;
		}
	}
	add_name(names, start, at);
	return g_strv_builder_end(names);
}
