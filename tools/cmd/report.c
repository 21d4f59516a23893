// SPDX-License-Identifier: MIT
/* percall report */
#include "tools/cmd/commands.h"
#include "tools/cmd/table.h"
#include "tools/export/export.h"
#include "tools/html/html.h"
#include "tools/profile/file.h"
#include "tools/report/report.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"
#include "tools/view/select.h"

#include <unistd.h>

#define TERMINAL_ROWS 20
#define TERMINAL_BLOCKS 5

enum format {
	TEXT,
	JSON,
	CSV,
	FOLDED,
	CALLGRIND,
	PPROF,
	SPEEDSCOPE,
	TRACE,
	HTML
};

static const char *const format_names[] = { "text",  "json",	   "csv",   "folded", "callgrind",
					    "pprof", "speedscope", "trace", "html",   NULL };

static struct {
	char *format, *output, *view, *limit, *min, *event, *width;
	char **threads, **processes, **modules, **focus, **callers, **callees;
	gboolean tree, undisturbed, histograms, list_columns;
	struct table_options table;
} options;

static const GOptionEntry entries[] = {
	OPTION_WORD("format", 'f', &options.format,
		    "text, json, csv, folded, callgrind, pprof, speedscope, trace or html",
		    "FORMAT"),
	OPTION_WORD("output", 'o', &options.output, "Write to OUT; its ending implies the format",
		    "OUT"),
	OPTION_WORD(
		"view", 'v', &options.view,
		"flat, tree, bottom-up, callers, callees, graph, detail, threads, processes, modules or skipped",
		"VIEW"),
	OPTION_FLAG("tree", 't', &options.tree, "Short for --view tree"),
	OPTION_WORDS("focus", 0, &options.focus, "Only calls through FUNCTION; alone, all about it",
		     "FUNCTION"),
	OPTION_WORDS("callers", 0, &options.callers, "Who calls FUNCTION", "FUNCTION"),
	OPTION_WORDS("callees", 0, &options.callees, "What FUNCTION calls", "FUNCTION"),
	OPTION_WORDS("thread", 0, &options.threads, "Only these threads", "TID|NAME"),
	OPTION_WORDS("process", 'p', &options.processes, "Only these processes", "PID|NAME"),
	OPTION_WORDS("module", 'm', &options.modules, "Only the functions of these modules",
		     "GLOB"),
	OPTION_WORD("event", 'e', &options.event,
		    "Weigh by EVENT, or by cpu, off-cpu, wall, calls or samples", "EVENT"),
	TABLE_OPTIONS(&options.table),
	OPTION_FLAG("list-columns", 0, &options.list_columns,
		    "List the columns that this profile has"),
	OPTION_WORD("limit", 'n', &options.limit, "At most N rows, or 0 for all (20 on a terminal)",
		    "N"),
	OPTION_WORD("min", 0, &options.min, "Leave out rows under this share (0.5% in trees)",
		    "PCT%"),
	OPTION_WORD("width", 'w', &options.width, "Fit N columns of text, or 0 for any", "N"),
	OPTION_FLAG("undisturbed", 0, &options.undisturbed,
		    "Leave preempted, faulting and interrupted calls out of the figures per call"),
	OPTION_FLAG("histograms", 0, &options.histograms, "Put every histogram in the JSON"),
	{},
};

static int choose_format(GError **error)
{
	static const struct {
		const char *ending;
		enum format format;
	} endings[] = {
		{ ".speedscope.json", SPEEDSCOPE },
		{ ".trace.json", TRACE },
		{ ".json", JSON },
		{ ".csv", CSV },
		{ ".folded", FOLDED },
		{ ".callgrind", CALLGRIND },
		{ ".pprof", PPROF },
		{ ".pb.gz", PPROF },
		{ ".html", HTML },
	};
	g_autofree char *name = g_ascii_strdown(options.output ?: "", -1);

	if (options.format)
		return options_choice("format", options.format, format_names, error);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (g_str_has_suffix(name, endings[i].ending))
			return endings[i].format;
	return TEXT;
}

static bool shapes_table(void)
{
	return options.view || options.tree || options.callers || options.callees ||
	       options.table.sort || options.table.reverse || options.table.columns ||
	       options.limit || options.min;
}

static int choose_kind(enum format format, GError **error)
{
	if (format != TEXT && format != CSV && shapes_table()) {
		fail(error,
		     "views, columns, sorting and limits are for text and csv; %s always has everything",
		     format_names[format]);
		return -1;
	}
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

static bool read_sizes(struct report *report, enum format format, GError **error)
{
	bool tree = report_is_tree(report);
	unsigned int width = format == TEXT && !options.output ? report_width(stdout) : 0;

	if (width && !tree)
		report->limit = report_is_graph(report) ? TERMINAL_BLOCKS : TERMINAL_ROWS;
	/* The whole bottom-up tree is as large as the sum of all depths, so CSV prunes it too. */
	report->prune =
		!options.min && (report->kind == REPORT_BOTTOM_UP || (tree && format == TEXT));
	if (!options_whole("--limit", options.limit, NULL, 0, 1e9, &report->limit, error) ||
	    !options_whole("--width", options.width, NULL, 0, 1e5, &width, error) ||
	    !options_number("--min", options.min, "%", 0, 100, &report->min_percent, error))
		return false;
	report->width = width;
	return true;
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

static bool can_write(const struct view *view, enum format format, GError **error)
{
	if (format == TRACE && !view->profile->nr_spans)
		return fail(error,
			    "the profile has no timeline; record one with 'percall run --trace'");
	if (format == PPROF && !options.output && isatty(STDOUT_FILENO))
		return fail(error, "pprof's format is binary; name a file with -o");
	return (format != FOLDED && format != PPROF) || export_stacks_fit(view, error);
}

static void write_format(const struct report *report, enum format format, struct measure measure,
			 FILE *out)
{
	switch (format) {
	case TEXT:
		report_text(report, out);
		break;
	case JSON:
		export_json(report->view, options.histograms, out);
		break;
	case CSV:
		report_csv(report, out);
		break;
	case FOLDED:
		export_folded(report->view, measure, out);
		break;
	case CALLGRIND:
		export_callgrind(report->view, out);
		break;
	case PPROF:
		export_pprof(report->view, measure, out);
		break;
	case SPEEDSCOPE:
		export_speedscope(report->view, measure, out);
		break;
	case TRACE:
		export_trace(report->view, out);
		break;
	case HTML:
		html_write(report->view, out);
		break;
	}
}

static bool write_report(const struct report *report, enum format format, struct measure measure,
			 GError **error)
{
	struct output output;

	if (!can_write(report->view, format, error) ||
	    !output_open_report(&output, options.output, error))
		return false;
	if (options.list_columns)
		list_columns(report->view, output.file);
	else
		write_format(report, format, measure, output.file);
	return output_commit(&output, error);
}

/* A table follows the measure by its order. */
static const char *sort_word(const struct profile *profile, struct measure measure)
{
	if (options.table.sort || measure.kind == MEASURE_EVENT || measure.kind == MEASURE_CPU)
		return options.table.sort;
	return measure_name(profile, measure);
}

static const char *default_measure(enum format format)
{
	return (format == PPROF || format == SPEEDSCOPE) && !options.table.in_ticks ? "cpu"
										    : "ticks";
}

static bool report_file(const char *path, GError **error)
{
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(view_t) view = NULL;
	g_autofree bool *subjects = NULL;
	struct report report = { .reverse = options.table.reverse,
				 .in_ticks = options.table.in_ticks };
	int format = choose_format(error);
	int kind = format < 0 ? -1 : choose_kind(format, error);
	struct measure measure;
	bool done;

	report.kind = kind;
	if (kind < 0 || !read_sizes(&report, format, error))
		return false;
	profile = profile_load(path, error);
	if (!profile || !choose_subjects(profile, &subjects, error))
		return false;
	if (!measure_parse(profile, options.event ?: default_measure(format), &measure, error))
		return false;
	report.event = measure.event;

	report.subjects = report_is_graph(&report) ? subjects : NULL;
	view = make_view(profile, report.subjects ? NULL : subjects, error);
	report.view = view;
	if (!view ||
	    !report_arrange(&report, options.table.columns, sort_word(profile, measure), error))
		return false;
	done = write_report(&report, format, measure, error);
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
