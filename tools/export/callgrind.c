// SPDX-License-Identifier: MIT
/* Callgrind's format, for KCachegrind and callgrind_annotate. */
#include "tools/export/export.h"
#include "tools/util/message.h"
#include "tools/util/sink.h"
#include "tools/view/advice.h"

struct writer {
	struct view *view;
	const struct profile *profile;
	GPtrArray *labels;
	bool *named_modules, *named_files, *named_functions;
	struct sink sink;
};

static void put_printable(struct sink *sink, const char *before, const char *text)
{
	g_autofree char *safe = printable(text);

	sink_text(sink, before);
	sink_text(sink, safe);
	sink_char(sink, '\n');
}

static void put_costs(struct writer *writer, const struct view_row *row, bool total)
{
	for (uint32_t event = 0; event < writer->profile->nr_events; event++) {
		if (writer->profile->events[event].coverage <= 0)
			continue;
		sink_char(&writer->sink, ' ');
		sink_number(&writer->sink, total ? row->cost[event].total : row->cost[event].self);
	}
	if (!writer->profile->off_cpu_unknown) {
		sink_char(&writer->sink, ' ');
		sink_number(&writer->sink, total ? row->off_cpu_ns : row->self_off_cpu_ns);
	}
	sink_char(&writer->sink, '\n');
}

static void put_header(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autoptr(GPtrArray) notes = advice_notes(profile);
	struct sink *sink = &writer->sink;

	sink_text(sink, "# callgrind format\nversion: 1\ncreator: percall " PERCALL_VERSION "\n");
	put_printable(sink, "cmd: ", profile->command);
	sink_printf(sink, "desc: Ticks a second: %" G_GUINT64_FORMAT "\n", profile->tick_hz);
	put_printable(sink, "desc: Mode: ", profile_mode_names[profile->mode]);
	if (profile->mode == PROFILE_SAMPLE)
		sink_text(sink, "desc: Note: Calls were not counted; each edge reads 1.\n");
	for (uint32_t i = 0; i < notes->len; i++)
		put_printable(sink, "desc: Note: ", notes->pdata[i]);

	sink_text(sink, "positions: line\nevents:");
	for (uint32_t event = 0; event < profile->nr_events; event++) {
		g_autofree char *name = g_strdup(profile->events[event].name);

		if (profile->events[event].coverage > 0)
			sink_printf(sink, " %s",
				    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
	}
	sink_text(sink, profile->off_cpu_unknown ? "\nsummary:" : " off_cpu_ns\nsummary:");
	put_costs(writer, writer->view->whole, true);
}

/* A name is spelled out only the first time; then its number stands for it. */
static void put_name(struct sink *sink, const char *key, uint32_t index, bool *named,
		     const char *name)
{
	sink_text(sink, key);
	sink_text(sink, "=(");
	sink_number(sink, index + 1);
	if (named[index])
		sink_text(sink, ")\n");
	else
		put_printable(sink, ") ", *name ? name : "???");
	named[index] = true;
}

static void put_function(struct writer *writer, uint32_t id, bool callee)
{
	const struct profile_function *function = &writer->profile->functions[id];

	put_name(&writer->sink, callee ? "cob" : "\nob", function->module, writer->named_modules,
		 writer->profile->modules[function->module].path);
	put_name(&writer->sink, callee ? "cfi" : "fl", id, writer->named_files, function->file);
	put_name(&writer->sink, callee ? "cfn" : "fn", id, writer->named_functions,
		 writer->labels->pdata[id]);
}

/* Readers take the cost that follows "calls=0" for the caller's own. */
static void put_call(struct writer *writer, uint32_t caller_line, const struct view_row *row)
{
	put_function(writer, row->id, true);
	sink_text(&writer->sink, "calls=");
	sink_number(&writer->sink, MAX(row->calls, 1));
	sink_char(&writer->sink, ' ');
	sink_number(&writer->sink, writer->profile->functions[row->id].line);
	sink_char(&writer->sink, '\n');
	sink_number(&writer->sink, caller_line);
	put_costs(writer, row, true);
}

/* Readers total a function that has callers from its calls alone, so a root that has some needs one
 * more. */
static void put_called_roots(struct writer *writer, const bool *called)
{
	bool first = true;

	for (const struct view_row *row = writer->view->whole->child; row; row = row->sibling) {
		if (!called[row->id])
			continue;
		if (first)
			sink_text(&writer->sink, "\nob=???\nfl=???\nfn=[root]\n");
		first = false;
		put_call(writer, 0, row);
	}
}

static int by_caller(const void *left, const void *right)
{
	const struct view_row *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->parent->id > b->parent->id) - (a->parent->id < b->parent->id);
}

void export_callgrind(struct view *view, FILE *out)
{
	const struct profile *profile = view->profile;
	g_autoptr(GPtrArray) labels = export_labels(view, EXPORT_ALL_EVENTS);
	g_autoptr(GPtrArray) edges = view_edges(view, true);
	g_autofree bool *modules = g_new0(bool, profile->nr_modules + 1);
	g_autofree bool *files = g_new0(bool, profile->nr_functions + 1);
	g_autofree bool *functions = g_new0(bool, profile->nr_functions + 1);
	g_autofree bool *called = g_new0(bool, profile->nr_functions + 1);
	struct writer writer = {
		.view = view,
		.profile = profile,
		.labels = labels,
		.named_modules = modules,
		.named_files = files,
		.named_functions = functions,
		.sink.file = out,
	};

	put_header(&writer);
	g_ptr_array_sort(edges, by_caller);
	for (uint32_t id = 0, next = 0; id < profile->nr_functions; id++) {
		if (!view->functions[id])
			continue;
		put_function(&writer, id, false);
		sink_number(&writer.sink, profile->functions[id].line);
		put_costs(&writer, view->functions[id], false);
		for (; next < edges->len; next++) {
			const struct view_row *edge = edges->pdata[next];

			if (edge->parent->id != id)
				break;
			put_call(&writer, profile->functions[id].line, edge);
			called[edge->id] = true;
		}
	}
	put_called_roots(&writer, called);
	sink_flush(&writer.sink);
}
