// SPDX-License-Identifier: MIT
/* A comparison as text and as JSON. */
#include "tools/diff/diff.h"
#include "tools/util/json.h"
#include "tools/view/name.h"
#include "tools/view/units.h"

#include <math.h>

#define FIGURES_WIDTH 35
#define CAUSES_WIDTH 18
#define CAUSES_FROM_WIDTH 100
#define SHORTEST_NAME 12

static const char *event_name(const struct diff *diff)
{
	return diff->views[NEW]->profile->events[diff->events[NEW]].name;
}

static enum unit unit_of(const struct diff *diff, enum diff_figure figure)
{
	return figure != BY_CALLS && diff->events[NEW] == PROFILE_TICKS ? UNIT_NS : UNIT_COUNT;
}

static const char *signed_text(char buffer[UNIT_TEXT_SIZE], enum unit unit, double value)
{
	char number[UNIT_TEXT_SIZE];

	unit_format(number, unit, value, 0);
	g_snprintf(buffer, UNIT_TEXT_SIZE, "%s%s", value > 0 && isfinite(value) ? "+" : "", number);
	return buffer;
}

static const char *name_of(const struct diff *diff, const struct change *change)
{
	enum side side = change_side(change);

	return view_name(diff->views[side], change->rows[side]);
}

static void print_line(FILE *out, const char *before, const char *text)
{
	g_autofree char *safe = name_cut(text, 0);

	fprintf(out, "%s%s\n", before, safe);
}

static void print_whole(const struct diff *diff, FILE *out)
{
	enum diff_figure figure = diff_whole_figure(diff);
	const double *values = diff->whole.figures[figure];
	char old[UNIT_TEXT_SIZE], new[UNIT_TEXT_SIZE], growth[UNIT_TEXT_SIZE],
		noise[UNIT_TEXT_SIZE];
	g_autofree char *line = g_strdup_printf(
		"%s: %s -> %s (%s, noise %s): %s",
		figure == BY_CALLS		     ? "calls"
		: diff->events[NEW] == PROFILE_TICKS ? "CPU time"
						     : event_name(diff),
		unit_format(old, unit_of(diff, figure), values[OLD], 0),
		unit_format(new, unit_of(diff, figure), values[NEW], 0),
		signed_text(growth, UNIT_PERCENT, change_growth(&diff->whole, figure)),
		unit_format(noise, UNIT_PERCENT, 100 * diff->whole.noise / values[OLD], 0),
		diff->whole.verdict);

	print_line(out, "Total ", line);
}

static double cost_growth(const struct diff *diff, const struct change *change)
{
	const double *sum = change->figures[diff->by == BY_SELF ? BY_SELF : BY_TOTAL];
	const double *calls = change->figures[BY_CALLS];

	return 100 * (sum[NEW] / calls[NEW] / (sum[OLD] / calls[OLD]) - 1);
}

struct shape {
	bool causes;
	int verdict_width, name_width;
};

static void print_change(const struct diff *diff, const struct change *change,
			 const struct shape *shape, FILE *out)
{
	const double *values = change->figures[diff->by];
	g_autofree char *name = name_fit(name_of(diff, change), shape->name_width);
	enum unit unit = unit_of(diff, diff->by);
	char cells[4][UNIT_TEXT_SIZE];

	fprintf(out, "%8s %8s %8s %8s", signed_text(cells[0], unit, values[NEW] - values[OLD]),
		signed_text(cells[1], UNIT_PERCENT, change_growth(change, diff->by)),
		unit_format(cells[2], unit, change->rows[OLD] ? values[OLD] : NAN, 0),
		unit_format(cells[3], unit, change->rows[NEW] ? values[NEW] : NAN, 0));
	if (shape->causes)
		fprintf(out, " %8s %8s",
			signed_text(cells[0], UNIT_PERCENT, change_growth(change, BY_CALLS)),
			signed_text(cells[1], UNIT_PERCENT, cost_growth(diff, change)));
	fprintf(out, "  %-*s  %s\n", shape->verdict_width, change->verdict, name);
}

static void print_changes(const struct diff *diff, const struct diff_layout *layout, FILE *out)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	struct shape shape = { .verdict_width = strlen("why") };
	uint32_t quiet = 0, cut = 0;

	for (guint i = 0; i < diff->changes->len; i++) {
		struct change *change = &g_array_index(diff->changes, struct change, i);

		if (!change->significant && !layout->all && !diff->chosen[OLD]) {
			quiet++;
		} else if (layout->limit && shown->len == layout->limit) {
			cut++;
		} else {
			g_ptr_array_add(shown, change);
			shape.verdict_width =
				MAX(shape.verdict_width, (int)strlen(change->verdict));
		}
	}
	shape.causes = !isnan(change_growth(&diff->whole, BY_CALLS)) &&
		       (!layout->width || layout->width >= CAUSES_FROM_WIDTH);
	if (layout->width)
		shape.name_width = MAX(layout->width - FIGURES_WIDTH - shape.causes * CAUSES_WIDTH -
					       shape.verdict_width - 4,
				       SHORTEST_NAME);

	if (shown->len)
		fprintf(out, "\n%8s %8s %8s %8s%s  %-*s  function\n", diff_figure_names[diff->by],
			"%", "old", "new", shape.causes ? "    calls per call" : "",
			shape.verdict_width, "why");
	for (guint i = 0; i < shown->len; i++)
		print_change(diff, shown->pdata[i], &shape, out);
	fputc('\n', out);
	if (cut)
		fprintf(out, "... and %u more; -n 0 shows all.\n", cut);
	if (quiet)
		fprintf(out, "%u %s within the noise; --all shows %s.\n", quiet,
			quiet == 1 ? "function stayed" : "functions stayed",
			quiet == 1 ? "it" : "them");
}

static void print_failure(const struct diff *diff, const struct change *change,
			  enum diff_figure figure, FILE *out)
{
	char growth[UNIT_TEXT_SIZE];
	g_autofree char *line = NULL;

	if (!change->failed)
		return;
	unit_format(growth, UNIT_PERCENT, change_growth(change, figure), 0);
	line = g_strdup_printf("the %s%s%s grew %s%s, and the limit is %g%%%s.",
			       diff_figure_names[figure], change == &diff->whole ? "" : " of ",
			       change == &diff->whole ? "" : name_of(diff, change),
			       *growth == '-' ? "from nothing" : "by ",
			       *growth == '-' ? "" : growth, diff->fail_above,
			       change->significant ? "" : "; that is within the noise");
	print_line(out, "Failed: ", line);
}

void diff_print_text(const struct diff *diff, const struct diff_layout *layout, FILE *out)
{
	print_line(out, "Old: ", layout->names[OLD]);
	print_line(out, "New: ", layout->names[NEW]);
	print_whole(diff, out);
	print_changes(diff, layout, out);
	for (guint i = 0; i < diff->notes->len; i++)
		print_line(out, "Note: ", diff->notes->pdata[i]);

	print_failure(diff, &diff->whole, diff_whole_figure(diff), out);
	for (guint i = 0; i < diff->changes->len; i++)
		print_failure(diff, &g_array_index(diff->changes, struct change, i), diff->by, out);
	if (!isnan(diff->fail_above) && !diff->failed)
		fprintf(out, "Passed: the limit is %g%%.\n", diff->fail_above);
}

static void put_change(struct json *json, const struct change *change, enum diff_figure by)
{
	static const char *const keys[] = { "old", "new" };

	for (int side = OLD; side < SIDES; side++) {
		if (!change->rows[side]) {
			put_raw(json, keys[side], "null");
			continue;
		}
		put_open(json, keys[side], '{');
		for (int figure = 0; figure < DIFF_FIGURES; figure++)
			put_real(json, diff_figure_names[figure], change->figures[figure][side]);
		put_close(json, '}');
	}
	put_real(json, "change", change->figures[by][NEW] - change->figures[by][OLD]);
	put_real(json, "percent", change_growth(change, by));
	put_real(json, "from_calls", change->from_calls);
	put_real(json, "from_cost", change->from_cost);
	put_real(json, "noise", change->noise);
	put_bool(json, "significant", change->significant);
	put_string(json, "verdict", change->verdict);
	put_bool(json, "failed", change->failed);
}

void diff_print_json(const struct diff *diff, FILE *out)
{
	struct json json = { .sink.file = out };

	put_open(&json, NULL, '{');
	put_count(&json, "format", 1);
	put_string(&json, "event", event_name(diff));
	put_string(&json, "unit", diff->events[NEW] == PROFILE_TICKS ? "ns" : "count");
	put_string(&json, "by", diff_figure_names[diff->by]);
	put_real(&json, "fail_above", diff->fail_above);
	put_bool(&json, "failed", diff->failed);
	put_open(&json, "notes", '[');
	for (guint i = 0; i < diff->notes->len; i++)
		put_string(&json, NULL, diff->notes->pdata[i]);
	put_close(&json, ']');
	put_line(&json);
	put_open(&json, "total", '{');
	put_change(&json, &diff->whole, diff_whole_figure(diff));
	put_close(&json, '}');

	put_open(&json, "functions", '[');
	for (guint i = 0; i < diff->changes->len; i++) {
		const struct change *change = &g_array_index(diff->changes, struct change, i);
		const struct view *view = diff->views[change_side(change)];
		const struct profile_function *function =
			view_function(view, change->rows[change_side(change)]);

		put_line(&json);
		put_open(&json, NULL, '{');
		put_string(&json, "name", function->name);
		if (*function->signature)
			put_string(&json, "signature", function->signature);
		put_string(&json, "module", view->profile->modules[function->module].name);
		put_change(&json, change, diff->by);
		put_close(&json, '}');
	}
	put_close(&json, ']');
	put_close(&json, '}');
	put_end(&json);
}
