// SPDX-License-Identifier: MIT
#include "tools/util/filter.h"
#include "tools/util/folded.h"
#include "tools/util/options.h"

#include <fnmatch.h>
#include <string.h>

struct glob {
	char *text;
	char *function, *module; /* the two halves of FUNCTION@MODULE, or NULL */
	bool skip;
	bool matched;
};

struct filter {
	GArray *globs;
	bool has_only;
};

static void add_glob(struct filter *filter, const char *text, bool skip)
{
	struct glob glob = { .text = g_strdup(text), .skip = skip };
	const char *at = strrchr(glob.text, '@');

	if (at) {
		glob.function =
			at == glob.text ? g_strdup("*") : g_strndup(glob.text, at - glob.text);
		glob.module = g_strdup(at + 1);
	}
	g_array_append_val(filter->globs, glob);
	filter->has_only |= !skip;
}

static void add_list(struct filter *filter, const char *list, bool skip)
{
	g_auto(GStrv) names = options_names(list);

	for (char **name = names; *name; name++)
		add_glob(filter, *name, skip);
}

struct filter *filter_new(char *const *only, char *const *skip)
{
	struct filter *filter = g_new0(struct filter, 1);

	filter->globs = g_array_new(false, false, sizeof(struct glob));
	for (; only && *only; only++)
		add_list(filter, *only, false);
	for (; skip && *skip; skip++)
		add_list(filter, *skip, true);
	return filter;
}

static struct glob *glob_at(const struct filter *filter, unsigned int index)
{
	return &g_array_index(filter->globs, struct glob, index);
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	for (unsigned int i = 0; i < filter->globs->len; i++) {
		g_free(glob_at(filter, i)->text);
		g_free(glob_at(filter, i)->function);
		g_free(glob_at(filter, i)->module);
	}
	g_array_unref(filter->globs);
	g_free(filter);
}

bool filter_is_empty(const struct filter *filter)
{
	return !filter->globs->len;
}

/* Names such as "operator[]" are not globs for themselves, so the plain text counts too. */
static bool matches(const char *glob, const char *text)
{
	return text && (!strcmp(glob, text) || !fnmatch(glob, text, 0));
}

/* Only a glob with a slash sees the folders: "*test*" must not pick all of /home/test. */
static bool matches_module(const char *glob, const char *path)
{
	if (g_str_has_prefix(glob, "./"))
		glob += 2;
	return matches(glob, path && !strchr(glob, '/') ? basename(path) : path);
}

static bool matches_function(const char *glob, const char *name, const char *linkage)
{
	g_auto(GStrv) folded = folded_names(name);

	for (char **one = folded; one && *one; one++) {
		if (matches(glob, *one))
			return true;
	}
	return matches(glob, name) || matches(glob, linkage);
}

static bool glob_matches(const struct glob *glob, const char *module, const char *name,
			 const char *linkage)
{
	return matches_function(glob->text, name, linkage) || matches_module(glob->text, module) ||
	       (glob->module && matches_module(glob->module, module) &&
		matches_function(glob->function, name, linkage));
}

bool filter_skips(const struct filter *filter, const char *module, const char *name,
		  const char *linkage)
{
	for (unsigned int i = 0; i < filter->globs->len; i++) {
		if (glob_at(filter, i)->skip &&
		    glob_matches(glob_at(filter, i), module, name, linkage))
			return true;
	}
	return false;
}

bool filter_wants(struct filter *filter, const char *module, const char *name, const char *linkage)
{
	bool chosen = !filter->has_only, skipped = false;

	for (unsigned int i = 0; i < filter->globs->len; i++) {
		struct glob *glob = glob_at(filter, i);

		if (!glob_matches(glob, module, name, linkage))
			continue;
		glob->matched = true;
		skipped |= glob->skip;
		chosen |= !glob->skip;
	}
	return chosen && !skipped;
}

bool filter_names_module(struct filter *filter, const char *module)
{
	for (unsigned int i = 0; i < filter->globs->len; i++) {
		const struct glob *glob = glob_at(filter, i);

		if (!glob->skip && matches_module(glob->module ?: glob->text, module))
			return true;
	}
	return false;
}

void filter_each(const struct filter *filter,
		 void (*visit)(void *context, bool skip, const char *function, const char *module),
		 void *context)
{
	for (unsigned int i = 0; i < filter->globs->len; i++) {
		const struct glob *glob = glob_at(filter, i);

		visit(context, glob->skip, glob->text, "*");
		visit(context, glob->skip, "*", glob->text);
		if (glob->module)
			visit(context, glob->skip, glob->function, glob->module);
	}
}

GPtrArray *filter_complaints(const struct filter *filter)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < filter->globs->len; i++) {
		const struct glob *glob = glob_at(filter, i);

		if (!glob->matched)
			g_ptr_array_add(sentences,
					g_strdup_printf("--%s '%s' matched no function or module; "
							"globs match whole names, case and all.",
							glob->skip ? "skip" : "only", glob->text));
	}
	return sentences;
}
