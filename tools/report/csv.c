// SPDX-License-Identifier: MIT
/* A report's rows as CSV (RFC 4180), with numbers in full. */
#include "tools/report/report.h"
#include "tools/util/message.h"
#include "tools/util/sink.h"

#include <math.h>

struct writer {
	const struct report *report;
	struct view *view;
	GPtrArray *columns;
	const struct column *name;
	bool tree, edges;
	struct sink sink;
};

static void put_text(struct sink *sink, const char *text)
{
	g_autofree char *safe = printable(text);
	const char *first = safe + strspn(safe, " ");
	/* Some spreadsheets split at semicolons. */
	bool quoted = strpbrk(safe, ",\";") || first != safe;

	if (quoted)
		sink_char(sink, '"');
	/* An apostrophe keeps a spreadsheet from running the cell as a formula. */
	if (*first && strchr("=+-@", *first))
		sink_char(sink, '\'');
	for (const char *at = safe; *at; at++) {
		if (*at == '"')
			sink_char(sink, '"');
		sink_char(sink, *at);
	}
	if (quoted)
		sink_char(sink, '"');
}

/* With its unit, and fit to be a name in SQL or R. */
static void put_title(struct sink *sink, const struct column *column)
{
	for (const char *at = column->name; *at; at++) {
		if (*at == '%')
			sink_text(sink, "_percent");
		else if (*at == '/')
			sink_text(sink, "_per_");
		else
			sink_char(sink, g_ascii_isalnum(*at) ? *at : '_');
	}
	if (column->unit == UNIT_TICKS || column->unit == UNIT_NS)
		sink_text(sink, column->unit == UNIT_NS ? "_ns" : "_ticks");
	else if (column->unit == UNIT_PERCENT && !strchr(column->name, '%'))
		sink_text(sink, "_percent");
}

static void put_titles(struct writer *writer)
{
	sink_text(&writer->sink, writer->tree ? "depth," : writer->edges ? "caller," : "");
	for (uint32_t i = 0; i < writer->columns->len; i++) {
		if (i)
			sink_char(&writer->sink, ',');
		put_title(&writer->sink, writer->columns->pdata[i]);
	}
	sink_text(&writer->sink, writer->report->columns_chosen ? "\n" : ",estimated,partial\n");
}

/* The signature has a column of its own. */
static const char *bare_name(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);

	return function ? function->name : view_name(view, row);
}

static void put_row(struct view_row *row, void *context)
{
	struct writer *writer = context;
	struct sink *sink = &writer->sink;
	char buffer[UNIT_TEXT_SIZE];

	if (writer->tree)
		sink_number(sink, row->depth);
	if (writer->edges)
		put_text(sink, bare_name(writer->view, row->parent));
	for (uint32_t i = 0; i < writer->columns->len; i++) {
		const struct column *column = writer->columns->pdata[i];
		double value = column_value(writer->view, column, row);

		if (i || writer->tree || writer->edges)
			sink_char(sink, ',');
		if (column == writer->name)
			put_text(sink, bare_name(writer->view, row));
		else if (column->unit == UNIT_TEXT)
			put_text(sink, column_text(writer->view, column, row, true, buffer));
		else if (isfinite(value))
			sink_real(sink, value);
	}
	if (!writer->report->columns_chosen) {
		sink_text(sink, view_estimated(writer->view, row) ? ",1" : ",0");
		sink_text(sink, view_partial(writer->view, row) ? ",1" : ",0");
	}
	sink_char(sink, '\n');
}

static void put_edges(struct writer *writer)
{
	const struct report *report = writer->report;
	g_autoptr(GPtrArray) edges = view_edges(writer->view, false);
	uint32_t count = 0;

	column_sort(writer->view, report->sort, report->reverse, edges);
	for (uint32_t i = 0; i < edges->len && (!report->limit || count < report->limit); i++) {
		struct view_row *edge = edges->pdata[i];

		if (!report->subjects ||
		    (report->kind != REPORT_CALLEES && report->subjects[edge->id]) ||
		    (report->kind != REPORT_CALLERS && report->subjects[edge->parent->id])) {
			put_row(edge, writer);
			count++;
		}
	}
}

static void put_skipped(struct sink *sink, const struct profile *profile)
{
	sink_text(sink, "name,module,reason\n");
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];

		if (!(function->flags & FUNCTION_SKIPPED))
			continue;
		put_text(sink, function->name);
		sink_char(sink, ',');
		put_text(sink, profile->modules[function->module].name);
		sink_char(sink, ',');
		put_text(sink, function->skip_reason);
		sink_char(sink, '\n');
	}
}

/* Unless the user chose, the names come first, and the table of functions has every column. */
static GPtrArray *order_columns(const struct report *report)
{
	bool all = report->kind == REPORT_FLAT && !report->columns_chosen;
	const GPtrArray *from = all ? columns_all(report->view) : report->columns;
	GPtrArray *columns = g_ptr_array_new();

	for (uint32_t i = 0; i < from->len; i++) {
		const struct column *column = from->pdata[i];
		bool leads = !report->columns_chosen &&
			     (!strcmp(column->name, "name") || !strcmp(column->name, "module"));

		g_ptr_array_insert(columns, leads ? 0 : -1, from->pdata[i]);
	}
	return columns;
}

void report_csv(const struct report *report, FILE *out)
{
	g_autoptr(GPtrArray) columns = order_columns(report);
	struct writer writer = {
		.report = report,
		.view = report->view,
		.columns = columns,
		.name = column_of(report->view, "name", PROFILE_TICKS),
		.tree = report_is_tree(report),
		.edges = report_is_graph(report),
		.sink.file = out,
	};

	if (report->kind == REPORT_SKIPPED) {
		put_skipped(&writer.sink, report->view->profile);
	} else {
		put_titles(&writer);
		if (writer.edges)
			put_edges(&writer);
		else
			report_walk(report, put_row, &writer);
	}
	sink_flush(&writer.sink);
}
