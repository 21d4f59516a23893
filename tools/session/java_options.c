// SPDX-License-Identifier: MIT
#include "tools/session/java_options.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* The functions below fill a table that maps an option's name to its last value. */
static void set(GHashTable *options, const char *name, size_t length, const char *value)
{
	g_hash_table_insert(options, g_strndup(name, length), g_strdup(value));
}

static const char *value_of(GHashTable *options, const char *name)
{
	return g_hash_table_lookup(options, name) ?: "";
}

/* Java's rules for quotes and comments are near enough to the shell's. */
static GStrv words_in(const char *text)
{
	GStrv words;

	return text && g_shell_parse_argv(text, NULL, &words, NULL) ? words : g_new0(char *, 1);
}

/* To read from a pipe would take the options away from the VM. */
static GStrv words_in_file(const char *path)
{
	g_autofree char *text = NULL;

	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		g_file_get_contents(path, &text, NULL, NULL);
	return words_in(text);
}

/* @flag is what follows "-XX:": "+Name", "-Name" or "Name=value". */
static void take_flag(GHashTable *options, const char *flag)
{
	const char *equals = strchr(flag, '=');

	if (equals)
		set(options, flag, equals - flag, equals + 1);
	else if (*flag)
		set(options, flag + 1, strlen(flag + 1), *flag == '+' ? "+" : "");
}

static void take_plain_option(GHashTable *options, const char *word)
{
	if (g_str_has_prefix(word, "-XX:"))
		take_flag(options, word + strlen("-XX:"));
	else if (g_str_has_prefix(word, "-Xshare:"))
		set(options, word, strlen("-Xshare"), word + strlen("-Xshare:"));
}

static void take_option(GHashTable *options, const char *word)
{
	bool has_flags = g_str_has_prefix(word, "-XX:Flags=");
	g_auto(GStrv) words = NULL;

	if (!has_flags && !g_str_has_prefix(word, "-XX:VMOptionsFile=")) {
		take_plain_option(options, word);
		return;
	}
	words = words_in_file(strchr(word, '=') + 1);
	for (char **each = words; *each; each++)
		(has_flags ? take_flag : take_plain_option)(options, *each);
}

static void take_variable(GHashTable *options, const char *name)
{
	g_auto(GStrv) words = words_in(g_getenv(name));

	for (char **each = words; *each; each++)
		take_option(options, *each);
}

/* IsWhiteSpaceOption() in the launcher's java.c, but for -m, which names the program. */
static bool takes_next_word(const char *word)
{
	static const char *const names[] = { "-cp",
					     "-classpath",
					     "--class-path",
					     "-p",
					     "--module-path",
					     "--upgrade-module-path",
					     "--add-modules",
					     "--enable-native-access",
					     "--limit-modules",
					     "--add-exports",
					     "--add-opens",
					     "--add-reads",
					     "--patch-module",
					     "--source",
					     NULL };

	return g_strv_contains(names, word);
}

static void add_expanded(GStrvBuilder *builder, char *const *words)
{
	for (; *words; words++) {
		g_auto(GStrv) inner = **words == '@' ? words_in_file(*words + 1) : NULL;

		if (inner)
			g_strv_builder_addv(builder, (const char **)inner);
		else
			g_strv_builder_add(builder, *words);
	}
}

/* What follows the class, JAR or module is the program's own. */
static void take_java_arguments(GHashTable *options, char *const *arguments)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) before = words_in(g_getenv("JDK_JAVA_OPTIONS"));
	g_auto(GStrv) words = NULL;

	add_expanded(builder, before);
	add_expanded(builder, arguments);
	words = g_strv_builder_end(builder);
	for (char **each = words; *each && **each == '-'; each++) {
		if (g_str_has_prefix(*each, "--module="))
			break;
		if (takes_next_word(*each) && each[1])
			each++;
		else
			take_option(options, *each);
	}
}

/* javac and the JDK's other tools pass on what follows -J. */
static void take_tool_arguments(GHashTable *options, char *const *arguments)
{
	for (; *arguments; arguments++) {
		if (g_str_has_prefix(*arguments, "-J"))
			take_option(options, *arguments + 2);
	}
}

/* An older JDK may have been told to ignore the options that it does not know. */
static const char *judge(GHashTable *options, int version)
{
	static const struct {
		const char *name, *value, *option;
		int since;
	} saving[] = {
		{ "-Xshare", "dump", "-Xshare:dump", 0 },
		{ "DumpLoadedClassList", "?*", "-XX:DumpLoadedClassList", 0 },
		{ "ArchiveClassesAtExit", "?*", "-XX:ArchiveClassesAtExit", 13 },
		{ "RecordDynamicDumpInfo", "+", "-XX:+RecordDynamicDumpInfo", 17 },
		{ "AOTMode", "record", "-XX:AOTMode=record", 24 },
		{ "AOTMode", "create", "-XX:AOTMode=create", 24 },
		{ "AOTCacheOutput", "?*", "-XX:AOTCacheOutput", 25 },
	};
	const char *archive = value_of(options, "SharedArchiveFile");

	for (size_t i = 0; i < G_N_ELEMENTS(saving); i++) {
		if (version >= saving[i].since &&
		    g_pattern_match_simple(saving[i].value, value_of(options, saving[i].name)))
			return saving[i].option;
	}
	if (version >= 19 && *value_of(options, "AutoCreateSharedArchive") && *archive &&
	    !g_file_test(archive, G_FILE_TEST_EXISTS))
		return "-XX:+AutoCreateSharedArchive";
	return NULL;
}

const char *java_saving_option(char *const argv[], int version)
{
	g_autoptr(GHashTable) options =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	take_variable(options, "JAVA_TOOL_OPTIONS");
	if (!strcmp(basename(argv[0]), "java"))
		take_java_arguments(options, argv + 1);
	else
		take_tool_arguments(options, argv + 1);
	take_variable(options, "_JAVA_OPTIONS");
	return judge(options, version);
}
