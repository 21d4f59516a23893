// SPDX-License-Identifier: MIT
/* percall report */
#include "tools/cmd/commands.h"
#include "tools/export/export.h"
#include "tools/profile/file.h"
#include "tools/report/report.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"
#include "tools/view/select.h"

#include <sys/stat.h>
#include <unistd.h>

#define TERMINAL_ROWS 20
#define TERMINAL_BLOCKS 5
#define TREE_MIN_PERCENT 0.5

enum format {
	TEXT,
	JSON
};

static const char *const format_names[] = { "text", "json", NULL };

static struct {
	char *format, *output, *view, *sort, *columns, *limit, *min, *event, *width;
	char **threads, **processes, **modules, **focus, **callers, **callees;
	gboolean tree, reverse, ticks, undisturbed, histograms, list_columns;
} options;

/* Names go as bytes, so that they arrive unchanged in any locale. */
#define WORD(name, letter, field, help, operand)                                      \
	{                                                                             \
		name, letter, 0, G_OPTION_ARG_FILENAME, &options.field, help, operand \
	}
#define WORDS(name, letter, field, help, operand)                                           \
	{                                                                                   \
		name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.field, help, operand \
	}
#define FLAG(name, letter, field, help)                                        \
	{                                                                      \
		name, letter, 0, G_OPTION_ARG_NONE, &options.field, help, NULL \
	}

static const GOptionEntry entries[] = {
	WORD("format", 'f', format,
	     "text, json, csv, folded, callgrind, pprof, speedscope, trace or html", "FORMAT"),
	WORD("output", 'o', output, "Write to OUT; its ending implies the format", "OUT"),
	WORD("view", 'v', view,
	     "flat, tree, bottom-up, callers, callees, graph, detail, threads, processes, modules or skipped",
	     "VIEW"),
	FLAG("tree", 't', tree, "Short for --view tree"),
	WORDS("focus", 'F', focus, "Only calls through FUNCTION; alone, all about it", "FUNCTION"),
	WORDS("callers", 0, callers, "Who calls FUNCTION", "FUNCTION"),
	WORDS("callees", 0, callees, "What FUNCTION calls", "FUNCTION"),
	WORDS("thread", 0, threads, "Only these threads", "TID|NAME"),
	WORDS("process", 'p', processes, "Only these processes", "PID|NAME"),
	WORDS("module", 'm', modules, "Only the functions of these modules", "GLOB"),
	WORD("event", 'e', event, "Show and export EVENT in place of ticks", "EVENT"),
	WORD("sort", 's', sort, "Sort by COLUMN", "COLUMN"),
	FLAG("reverse", 'r', reverse, "Smallest first"),
	WORD("columns", 'c', columns, "Show these; with a leading +, show them as well", "A,B,..."),
	FLAG("list-columns", 0, list_columns, "List the columns that this profile has"),
	WORD("limit", 'n', limit, "At most N rows, or 0 for all (20 on a terminal)", "N"),
	WORD("min", 0, min, "Leave out rows under this share (0.5% in trees)", "PCT%"),
	WORD("width", 'w', width, "Fit N columns of text, or 0 for any", "N"),
	FLAG("ticks", 0, ticks, "Show ticks in place of time"),
	FLAG("undisturbed", 0, undisturbed,
	     "Leave preempted, faulting and interrupted calls out of the figures per call"),
	FLAG("histograms", 0, histograms, "Put every histogram in the JSON"),
	{},
};

static int choose_format(GError **error)
{
	static const struct {
		const char *ending;
		enum format format;
	} endings[] = {
		{ ".json", JSON },
	};
	g_autofree char *name = g_ascii_strdown(options.output ?: "", -1);

	if (options.format)
		return options_choice("format", options.format, format_names, error);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (g_str_has_suffix(name, endings[i].ending))
			return endings[i].format;
	return TEXT;
}

static int choose_kind(enum format format, GError **error)
{
	if (!!options.view + !!options.tree + (options.callers || options.callees) > 1) {
		fail(error, "choose one of --view, --tree, and --callers or --callees");
		return -1;
	}
	if (options.view)
		return options_choice("view", options.view, report_kind_names, error);
	if (options.callers || options.callees)
		return !options.callees	 ? REPORT_CALLERS
		       : options.callers ? REPORT_GRAPH
					 : REPORT_CALLEES;
	if (options.tree)
		return REPORT_TREE;
	return options.focus && format == TEXT ? REPORT_DETAIL : REPORT_FLAT;
}

static bool lists_functions_apart(enum report_kind kind)
{
	return kind >= REPORT_CALLERS && kind <= REPORT_DETAIL;
}

static bool read_sizes(struct report *report, enum format format, GError **error)
{
	bool tree = report->kind == REPORT_TREE || report->kind == REPORT_BOTTOM_UP;
	double width = format == TEXT && !options.output ? report_width(stdout) : 0;
	double limit = lists_functions_apart(report->kind) ? TERMINAL_BLOCKS : TERMINAL_ROWS;

	if (width == 0 || tree)
		limit = 0;
	/* The whole bottom-up tree is as large as the sum of all depths, so CSV prunes it too. */
	if (report->kind == REPORT_BOTTOM_UP || (tree && format == TEXT))
		report->min_percent = TREE_MIN_PERCENT;
	if ((options.limit &&
	     !options_number("--limit", options.limit, NULL, 0, 1e9, &limit, error)) ||
	    (options.width &&
	     !options_number("--width", options.width, NULL, 0, 1e5, &width, error)) ||
	    (options.min &&
	     !options_number("--min", options.min, "%", 0, 100, &report->min_percent, error)))
		return false;
	report->limit = limit;
	report->width = width;
	return true;
}

static bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !lstat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* The functions that the report is about, if the user named any. */
static bool choose_subjects(const struct profile *profile, bool **subjects, GError **error)
{
	char **lists[] = { options.callers, options.callees, options.focus };
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) patterns = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (lists[i])
			g_strv_builder_addv(builder, (const char **)lists[i]);
	patterns = g_strv_builder_end(builder);
	if (!*patterns)
		return true;
	*subjects = select_functions(profile, patterns, error);
	return *subjects;
}

static struct view *make_view(const struct profile *profile, const bool *focus, GError **error)
{
	g_autofree bool *threads = NULL;
	g_autofree bool *modules = NULL;

	if (options.undisturbed && (!profile->known_causes || profile->mode == PROFILE_SAMPLE)) {
		fail(error,
		     "this profile (mode %s, source %s) does not know which calls were disturbed",
		     profile_mode_names[profile->mode], profile->source);
		return NULL;
	}
	if (options.threads || options.processes) {
		threads = select_threads(profile, options.threads, options.processes, error);
		if (!threads)
			return NULL;
	}
	if (options.modules) {
		modules = select_modules(profile, options.modules, error);
		if (!modules)
			return NULL;
	}
	return view_new(profile, &(struct view_filter){ .threads = threads,
							.modules = modules,
							.focus = focus,
							.undisturbed = options.undisturbed });
}

static void list_columns(struct view *view, FILE *out)
{
	const GPtrArray *all = columns_all(view);

	for (uint32_t i = 0; i < all->len; i++) {
		const struct column *column = all->pdata[i];
		g_autofree char *name = printable(column->name);

		fprintf(out, "%-12s %s\n", name, column->help);
	}
}

static bool write_report(const struct report *report, enum format format, GError **error)
{
	struct output output;

	if (!output_open(&output, options.output, error))
		return false;
	if (options.list_columns)
		list_columns(report->view, output.file);
	else if (format == TEXT)
		report_text(report, output.file);
	else if (format == JSON)
		export_json(report->view, options.histograms, output.file);
	return output_commit(&output, error);
}

static bool report_file(const char *path, GError **error)
{
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(view_t) view = NULL;
	g_autofree bool *subjects = NULL;
	struct report report = { .reverse = options.reverse, .in_ticks = options.ticks };
	int format = choose_format(error);
	int kind = format < 0 ? -1 : choose_kind(format, error);
	bool done;

	report.kind = kind;
	if (kind < 0 || !read_sizes(&report, format, error))
		return false;
	if (options.output && same_file(path, options.output))
		return fail(error, "-o %s would replace the profile itself", options.output);
	profile = profile_load(path, error);
	if (!profile || !choose_subjects(profile, &subjects, error))
		return false;
	report.event = select_event(profile, options.event, error);
	if (report.event == PROFILE_NONE)
		return false;

	report.subjects = lists_functions_apart(kind) && format == TEXT ? subjects : NULL;
	view = make_view(profile, report.subjects ? NULL : subjects, error);
	report.view = view;
	if (!view || !report_arrange(&report, options.columns, options.sort, error))
		return false;
	done = write_report(&report, format, error);
	g_ptr_array_unref(report.columns);
	return done;
}

int cmd_report(int argc, char **argv)
{
	const struct usage usage = {
		.operands = "[FILE]",
		.summary =
			"Prints or exports a saved profile, by default " PROFILE_DEFAULT_FILE ".",
		.entries = entries,
	};
	g_autoptr(GError) error = NULL;

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	if (argc > 1) {
		message("report takes one profile; 'percall merge' makes one out of several");
		return EXIT_TROUBLE;
	}
	return report_file(argc ? argv[0] : PROFILE_DEFAULT_FILE, &error) ? 0 : report_error(error);
}
