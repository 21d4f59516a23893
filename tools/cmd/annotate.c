// SPDX-License-Identifier: MIT
/* percall annotate */
#include "tools/annotate/listing.h"
#include "tools/cmd/commands.h"
#include "tools/profile/file.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/view/select.h"

#include <errno.h>
#include <unistd.h>

static struct {
	char *binary, *source_folder;
	gboolean source, assembly, whole, att;
} options;

static const GOptionEntry entries[] = {
	OPTION_FLAG("source-only", 0, &options.source, "Only the source"),
	OPTION_FLAG("asm-only", 0, &options.assembly, "Only the instructions"),
	OPTION_FLAG("all", 0, &options.whole,
		    "All of a long function, not just what is near samples"),
	OPTION_FLAG("att", 0, &options.att, "AT&T syntax in place of Intel"),
	OPTION_WORD("binary", 0, &options.binary, "Where the file that held the function is now",
		    "PATH"),
	OPTION_WORD("source-dir", 0, &options.source_folder, "Where the source is now", "DIR"),
	{},
};

static const struct usage usage = {
	.operands = "FUNCTION [FILE]",
	.summary =
		"Lists a function's source and instructions, with the samples that fell on each.\n"
		"FUNCTION is a name or a glob. FILE is " PROFILE_DEFAULT_FILE " unless given.",
	.entries = entries,
};

static int compare_samples(const void *left, const void *right)
{
	const struct code *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples);
}

/* Of several matches, those that cannot be read are reported and passed over. */
static GArray *read_matches(const struct profile *profile, char *name, GError **error)
{
	g_autofree bool *chosen = select_functions(profile, (char *[]){ name, NULL }, error);
	g_autoptr(GArray) codes = g_array_new(false, false, sizeof(struct code));
	g_autoptr(GError) first = NULL;

	if (!chosen)
		return NULL;
	g_array_set_clear_func(codes, (GDestroyNotify)code_clear);
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		struct code code;

		if (chosen[i] && code_read(&code, profile, i, options.binary, !options.att,
					   first ? NULL : &first))
			g_array_append_val(codes, code);
	}
	if (!codes->len) {
		g_propagate_error(error, g_steal_pointer(&first));
		return NULL;
	}
	if (first)
		message("left out: %s", first->message);
	g_array_sort(codes, compare_samples);
	return g_steal_pointer(&codes);
}

static void print(const GArray *codes)
{
	struct listing listing = {
		.sources = sources_new(options.source_folder),
		.source = options.source || !options.assembly,
		.assembly = options.assembly || !options.source,
		.whole = options.whole,
		.colour = isatty(STDOUT_FILENO) && !colour_is_refused() &&
			  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
	};

	for (unsigned int i = 0; i < codes->len; i++) {
		if (i)
			putchar('\n');
		listing_print(&listing, &g_array_index(codes, struct code, i));
	}
	sources_free(listing.sources);
}

static bool annotate(int argc, char **argv, GError **error)
{
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(GArray) codes = NULL;
	const char *file;

	if (!options_parse(&usage, &argc, &argv, error))
		return false;
	if (argc < 1 || argc > 2)
		return fail(error,
			    "name a function and a profile: percall annotate FUNCTION [FILE]");
	if (argc == 2 && !access(argv[0], F_OK) && access(argv[1], F_OK) &&
	    strcmp(argv[1], "-") != 0)
		return fail(error,
			    "there is no file %s; the function comes first, then the profile",
			    argv[1]);
	file = argv[1] ?: PROFILE_DEFAULT_FILE;
	profile = profile_load(file, error);
	if (!profile)
		return false;
	codes = read_matches(profile, argv[0], error);
	if (!codes)
		return false;
	print(codes);
	if (fflush(stdout) || ferror(stdout))
		return fail(error, "cannot write the listing: %s", g_strerror(errno));
	if (!profile->nr_pcs)
		message("%s holds no samples; --mode auto and --mode sample take them", file);
	return true;
}

int cmd_annotate(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	return annotate(argc, argv, &error) ? 0 : report_error(error);
}
