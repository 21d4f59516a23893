// SPDX-License-Identifier: MIT
/* Matching what the user typed against a profile's names. */
#include "tools/view/select.h"
#include "tools/util/folded.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/view/name.h"

#include <fnmatch.h>

#define MOST_HINTS 6
#define HINT_WIDTH 60

/* From the strictest to the loosest. The first that matches anything is used. */
enum strictness {
	AS_TYPED,
	AS_GLOB,
	ANY_CASE,
	STRICTNESSES
};

struct pattern {
	const char *text;
	enum strictness strictness;
};

struct kind {
	const char *what;
	uint32_t count;
	bool (*matches)(const struct profile *profile, uint32_t entry, struct pattern pattern);
	const char *(*name)(const struct profile *profile, uint32_t entry);
};

static bool text_matches(struct pattern pattern, const char *text)
{
	if (pattern.strictness == AS_TYPED)
		return !strcmp(pattern.text, text);
	return !fnmatch(pattern.text, text, pattern.strictness == ANY_CASE ? FNM_CASEFOLD : 0);
}

static bool number_matches(struct pattern pattern, int32_t number)
{
	gint64 typed;

	return g_ascii_string_to_signed(pattern.text, 10, number, number, &typed, NULL);
}

static bool mark(const struct profile *profile, const struct kind *kind, const char *text,
		 bool *chosen)
{
	struct pattern pattern = { .text = text };
	bool found = false;

	for (; !found && pattern.strictness < STRICTNESSES; pattern.strictness++)
		for (uint32_t i = 0; i < kind->count; i++)
			if (kind->matches(profile, i, pattern))
				found = chosen[i] = true;
	return found;
}

static bool no_match(const struct profile *profile, const struct kind *kind, const char *text,
		     GError **error)
{
	g_autoptr(GString) hints = g_string_new(NULL);
	uint32_t count = 0;

	for (uint32_t i = 0; i < kind->count && count < MOST_HINTS; i++) {
		const char *name = kind->name(profile, i);

		if (*name && (kind->count <= MOST_HINTS || strcasestr(name, text))) {
			g_autofree char *hint = name_fit(name, HINT_WIDTH);

			g_string_append_printf(hints, "%s%s", count++ ? ", " : "; it has ", hint);
		}
	}
	return fail(error, "no %s in the profile matches '%s'%s", kind->what, text, hints->str);
}

/* A name may have commas of its own, so it is tried whole before it is taken for a list. */
static bool mark_list(const struct profile *profile, const struct kind *kind, const char *list,
		      bool *chosen, GError **error)
{
	g_autofree char *whole = g_strstrip(g_strdup(list));
	g_auto(GStrv) parts = NULL;
	const char *missed = NULL;
	bool found = false;

	if (mark(profile, kind, whole, chosen))
		return true;
	parts = options_names(whole);
	for (char **part = parts; *part; part++) {
		if (mark(profile, kind, *part, chosen))
			found = true;
		else if (!missed)
			missed = *part;
	}
	return (found && !missed) || no_match(profile, kind, found ? missed : whole, error);
}

static bool *select_entries(const struct profile *profile, const struct kind *kind,
			    char *const *patterns, GError **error)
{
	g_autofree bool *chosen = g_new0(bool, kind->count + 1);

	if (!patterns)
		memset(chosen, true, kind->count);
	for (; patterns && *patterns; patterns++)
		if (!mark_list(profile, kind, *patterns, chosen, error))
			return NULL;
	return g_steal_pointer(&chosen);
}

static const char *function_name(const struct profile *profile, uint32_t function)
{
	return profile->functions[function].name;
}

static bool name_matches(const struct profile_function *function, struct pattern pattern)
{
	const char *name = function->name;
	g_autofree char *plain = NULL;

	if (text_matches(pattern, name))
		return true;
	if (*function->signature && strchr(pattern.text, '(')) {
		g_autofree char *full = profile_full_name(function);

		if (text_matches(pattern, full))
			return true;
	}
	/* Taking a name apart costs far more than seeing that the word is not in it. */
	if (!pattern.text[strcspn(pattern.text, "*?[\\:. ")] && !strcasestr(name, pattern.text))
		return false;
	plain = name_plain(name);
	if (pattern.strictness == AS_TYPED)
		return text_matches(pattern, plain);
	for (const char *scope = plain; scope; scope = strpbrk(scope, ":.")) {
		scope += strspn(scope, ":.");
		if (text_matches(pattern, scope))
			return true;
	}
	return false;
}

static bool function_matches(const struct profile *profile, uint32_t index, struct pattern pattern)
{
	struct profile_function function = profile->functions[index];
	g_auto(GStrv) folded = folded_names(function.name);
	bool found = name_matches(&function, pattern);

	for (char **one = folded; !found && one && *one; one++) {
		function.name = *one;
		found = name_matches(&function, pattern);
	}
	return found;
}

static struct kind function_kind(const struct profile *profile)
{
	return (struct kind){ "function", profile->nr_functions, function_matches, function_name };
}

bool *select_functions(const struct profile *profile, char *const *patterns, GError **error)
{
	const struct kind kind = function_kind(profile);

	return select_entries(profile, &kind, patterns, error);
}

bool *select_any_functions(const struct profile *profile, char *const *patterns)
{
	const struct kind kind = function_kind(profile);
	bool *chosen = g_new0(bool, kind.count + 1);

	memset(chosen, !patterns, kind.count);
	for (; patterns && *patterns; patterns++)
		mark_list(profile, &kind, *patterns, chosen, NULL);
	return chosen;
}

static const char *module_name(const struct profile *profile, uint32_t module)
{
	return profile->modules[module].name;
}

static bool module_matches(const struct profile *profile, uint32_t module, struct pattern pattern)
{
	return text_matches(pattern, profile->modules[module].name) ||
	       text_matches(pattern, profile->modules[module].path);
}

bool *select_modules(const struct profile *profile, char *const *patterns, GError **error)
{
	const struct kind kind = { "module", profile->nr_modules, module_matches, module_name };

	return select_entries(profile, &kind, patterns, error);
}

static const char *thread_name(const struct profile *profile, uint32_t thread)
{
	return profile->threads[thread].name;
}

static bool thread_matches(const struct profile *profile, uint32_t thread, struct pattern pattern)
{
	return number_matches(pattern, profile->threads[thread].tid) ||
	       text_matches(pattern, profile->threads[thread].name);
}

static const char *process_name(const struct profile *profile, uint32_t process)
{
	return profile->processes[process].command;
}

static bool process_matches(const struct profile *profile, uint32_t process, struct pattern pattern)
{
	const char *command = process_name(profile, process);
	g_autofree char *program = g_strndup(command, strcspn(command, " "));

	return number_matches(pattern, profile->processes[process].pid) ||
	       text_matches(pattern, command) || text_matches(pattern, program) ||
	       text_matches(pattern, basename(program));
}

bool *select_threads(const struct profile *profile, char *const *threads, char *const *processes,
		     GError **error)
{
	const struct kind thread = { "thread", profile->nr_threads, thread_matches, thread_name };
	const struct kind process = { "process", profile->nr_processes, process_matches,
				      process_name };
	g_autofree bool *within = select_entries(profile, &process, processes, error);
	bool *chosen = within ? select_entries(profile, &thread, threads, error) : NULL;

	for (uint32_t i = 0; chosen && i < profile->nr_threads; i++)
		chosen[i] &= within[profile->threads[i].process];
	return chosen;
}

uint32_t select_event(const struct profile *profile, const char *name, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(name ?: "ticks"));
	g_autoptr(GString) all = g_string_new(NULL);
	uint32_t event = profile_find_event(profile, word);

	if (event != PROFILE_NONE && profile->events[event].coverage > 0)
		return event;
	for (uint32_t i = 0; i < profile->nr_events; i++)
		if (profile->events[i].coverage > 0)
			g_string_append_printf(all, "%s%s", all->len ? ", " : "",
					       profile->events[i].name);
	fail(error, "the profile did not count '%s'; it has %s", word, all->str);
	return PROFILE_NONE;
}
