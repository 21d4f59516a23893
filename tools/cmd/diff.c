// SPDX-License-Identifier: MIT
/* percall diff */
#include "tools/cmd/commands.h"
#include "tools/diff/diff.h"
#include "tools/profile/file.h"
#include "tools/report/report.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"
#include "tools/view/select.h"

#include <math.h>

#define EXIT_GREW 1
#define TERMINAL_ROWS 20

enum format {
	TEXT,
	JSON
};

static const char *const format_names[] = { "text", "json", NULL };

static struct {
	char *fail_above, *event, *by, *noise, *limit, *format, **functions;
	gboolean all, force;
} options;

static const GOptionEntry entries[] = {
	OPTION_WORD("fail-above", 0, &options.fail_above,
		    "Exit with 1 if the total, or a chosen function, grew by more", "PCT%"),
	OPTION_WORDS("function", 0, &options.functions, "Compare and gate only these functions",
		     "GLOB"),
	OPTION_WORD("event", 'e', &options.event, "Compare EVENT in place of time", "EVENT"),
	OPTION_WORD("by", 0, &options.by,
		    "self, total, calls, mean, p50, p99 or max (self; with --function, total)",
		    "FIGURE"),
	OPTION_WORD("noise", 0, &options.noise,
		    "How much two runs of one build differ (5% for time)", "PCT%"),
	OPTION_FLAG("all", 0, &options.all, "Show what stayed within the noise too"),
	OPTION_WORD("limit", 'n', &options.limit, "At most N rows, or 0 for all (20 on a terminal)",
		    "N"),
	OPTION_WORD("format", 'f', &options.format, "text or json", "FORMAT"),
	OPTION_FLAG("force", 0, &options.force, "Compare runs of different modes or ends"),
	{},
};

struct inputs {
	struct profile *profiles[SIDES];
	bool *chosen[SIDES];
};

static bool read_options(struct diff *diff, struct diff_layout *layout, GError **error)
{
	int by = options.functions ? BY_TOTAL : BY_SELF;

	if (options.by)
		by = options_choice("figure", options.by, diff_figure_names, error);
	layout->limit = layout->width ? TERMINAL_ROWS : 0;
	if (by < 0 ||
	    !options_number("--fail-above", options.fail_above, "%", 0, 1e9, &diff->fail_above,
			    error) ||
	    !options_number("--noise", options.noise, "%", 0, 100, &diff->noise_share, error) ||
	    !options_whole("--limit", options.limit, NULL, 0, 1e9, &layout->limit, error))
		return false;
	diff->by = by;
	diff->noise_share /= 100;
	diff->force = options.force;
	layout->all = options.all;
	return true;
}

static bool load_side(struct diff *diff, struct inputs *inputs, enum side side, const char *path,
		      GError **error)
{
	inputs->profiles[side] = profile_load(path, error);
	if (!inputs->profiles[side])
		return false;
	diff->views[side] = view_new(inputs->profiles[side], NULL);
	diff->events[side] = select_event(inputs->profiles[side], options.event, error);
	g_prefix_error(error, "%s: ", path);
	return diff->events[side] != PROFILE_NONE;
}

/* Marks what @pattern matches in either profile. */
static bool choose_in_either(struct inputs *inputs, char *pattern)
{
	char *patterns[] = { pattern, NULL };
	bool any = false;

	for (int side = OLD; side < SIDES; side++) {
		g_autofree bool *found = select_functions(inputs->profiles[side], patterns, NULL);

		for (uint32_t i = 0; found && i < inputs->profiles[side]->nr_functions; i++)
			inputs->chosen[side][i] |= found[i];
		any |= !!found;
	}
	return any;
}

static bool choose_functions(struct diff *diff, struct inputs *inputs, GError **error)
{
	if (!options.functions)
		return true;
	for (int side = OLD; side < SIDES; side++) {
		inputs->chosen[side] = g_new0(bool, inputs->profiles[side]->nr_functions + 1);
		diff->chosen[side] = inputs->chosen[side];
	}
	for (char **list = options.functions; *list; list++) {
		/* A list may name a function that is gone beside one that is new. */
		g_auto(GStrv) parts = options_names(*list);

		for (char **part = parts; *part; part++)
			if (!choose_in_either(inputs, *part))
				return fail(error, "no function in either profile matches '%s'",
					    *part);
	}
	return true;
}

static bool compare_files(struct diff *diff, struct inputs *inputs, char **paths, GError **error)
{
	struct diff_layout layout = { .names = { paths[OLD], paths[NEW] },
				      .width = report_width(stdout) };
	int format = options_choice("format", options.format ?: "text", format_names, error);
	struct output output;

	if (format < 0 || !read_options(diff, &layout, error) ||
	    !load_side(diff, inputs, OLD, paths[OLD], error) ||
	    !load_side(diff, inputs, NEW, paths[NEW], error) ||
	    !choose_functions(diff, inputs, error) || !diff_compare(diff, error) ||
	    !output_open_report(&output, NULL, error))
		return false;
	if (format == JSON)
		diff_print_json(diff, output.file);
	else
		diff_print_text(diff, &layout, output.file);
	return output_commit(&output, error);
}

int cmd_diff(int argc, char **argv)
{
	const struct usage usage = {
		.operands = "OLD NEW",
		.summary =
			"Compares two profiles. Exits with 1 if --fail-above is passed, and 2 on an error.",
		.entries = entries,
	};
	struct diff diff = { .fail_above = NAN, .noise_share = NAN };
	g_autoptr(GError) error = NULL;
	struct inputs inputs = {};
	int status;

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	if (argc != SIDES) {
		message("usage: percall diff [--fail-above PCT%%] OLD NEW");
		return EXIT_TROUBLE;
	}
	if (compare_files(&diff, &inputs, argv, &error))
		status = diff.failed ? EXIT_GREW : 0;
	else
		status = report_error(error);

	diff_clear(&diff);
	for (int side = OLD; side < SIDES; side++) {
		view_free(diff.views[side]);
		profile_free(inputs.profiles[side]);
		g_free(inputs.chosen[side]);
	}
	return status;
}
