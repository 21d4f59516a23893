// SPDX-License-Identifier: MIT
/* Which rows and columns a report has, and in which order. */
#include "tools/report/report.h"

#define PRUNE_PERCENT 0.5
/* Where all is spread thin, rows are kept down to this part of the largest. */
#define PRUNE_OF_LARGEST 0.25
/* But no more outermost rows than could have PRUNE_PERCENT each: each heads a tree of its own. */
#define PRUNE_ROOTS 200

const char *const report_kind_names[] = { "flat",      "tree",	  "bottom-up", "callers",
					  "callees",   "graph",	  "detail",    "threads",
					  "processes", "modules", "skipped",   NULL };

/* The figures that lead each kind of report. The first is also its order. */
static const char *leading_figures(const struct report *report)
{
	switch (report->kind) {
	case REPORT_TREE:
	case REPORT_CALLERS:
	case REPORT_CALLEES:
	case REPORT_GRAPH:
	case REPORT_DETAIL:
		return "total% total self calls mean";
	case REPORT_BOTTOM_UP:
	case REPORT_MODULES:
		return "self% self total calls";
	case REPORT_THREADS:
	case REPORT_PROCESSES:
		return "total% total calls";
	default:
		return report->event == PROFILE_TICKS ? NULL : "self% self total calls p50 p99 max";
	}
}

static bool follows_leaders(const struct report *report, const struct column *column)
{
	if (column->unit == UNIT_TEXT)
		return report->kind < REPORT_THREADS || !strcmp(column->name, "name");
	return column->event != PROFILE_TICKS || column->formula || column->unit == UNIT_NS;
}

static void add_column(GPtrArray *columns, const struct column *column)
{
	if (column && !g_ptr_array_find(columns, column, NULL))
		g_ptr_array_add(columns, (void *)column);
}

/* Puts the report's own figures in place of the standard ones. */
static GPtrArray *lead_with(const struct report *report, const char *figures, GPtrArray *chosen)
{
	g_auto(GStrv) names = g_strsplit(figures, " ", -1);
	GPtrArray *columns = g_ptr_array_new();

	for (char **name = names; *name; name++)
		add_column(columns, column_of(report->view, *name, report->event));
	for (uint32_t i = 0; i < chosen->len; i++) {
		const struct column *column = chosen->pdata[i];

		if (!column->standard || follows_leaders(report, column))
			add_column(columns, column);
	}
	g_ptr_array_unref(chosen);
	return columns;
}

static uint64_t amount_of(const struct report *report, const struct view_row *row)
{
	const struct view_cost *cost = &row->cost[report->event];

	return row->kind == ROW_BOTTOM_UP ? cost->self : cost->total;
}

static double prune_percent(const struct report *report)
{
	g_autoptr(GPtrArray) roots = report_rows(report);
	uint64_t largest = 0;

	for (uint32_t i = 0; i < roots->len; i++)
		largest = MAX(largest, amount_of(report, roots->pdata[i]));
	return MIN(PRUNE_PERCENT,
		   PRUNE_OF_LARGEST * 100 * largest / MAX(report->view->base[report->event], 1));
}

bool report_arrange(struct report *report, const char *columns, const char *sort, GError **error)
{
	const char *figures = leading_figures(report);
	bool adds = !columns || columns[strspn(columns, " ")] == '+';

	if (sort)
		report->sort = column_find(report->view, sort, error);
	else
		report->sort = column_of(
			report->view, figures && *figures == 't' ? "total" : "self", report->event);
	report->columns = report->sort ? columns_choose(report->view, columns, error) : NULL;
	if (!report->columns)
		return false;
	report->columns_chosen = columns;
	if (adds && figures)
		report->columns = lead_with(report, figures, report->columns);
	if (adds && !g_ptr_array_find(report->columns, report->sort, NULL))
		g_ptr_array_insert(report->columns, 0, (void *)report->sort);
	if (report->prune)
		report->min_percent = prune_percent(report);
	return true;
}

GPtrArray *report_rows(const struct report *report)
{
	static GPtrArray *(*const listers[REPORT_SKIPPED + 1])(struct view *view) = {
		[REPORT_TREE] = view_tree,	 [REPORT_BOTTOM_UP] = view_bottom_up,
		[REPORT_THREADS] = view_threads, [REPORT_PROCESSES] = view_processes,
		[REPORT_MODULES] = view_modules,
	};
	GPtrArray *rows = (listers[report->kind] ?: view_functions)(report->view);

	for (uint32_t i = rows->len; report->subjects && i--;)
		if (!report->subjects[((struct view_row *)rows->pdata[i])->id])
			g_ptr_array_remove_index_fast(rows, i);
	column_sort(report->view, report->sort, report->reverse, rows);
	return rows;
}

static bool is_big_enough(const struct report *report, const struct view_row *row)
{
	const struct view *view = report->view;
	double share = report->min_percent / 100;

	if (amount_of(report, row) >= share * view->base[report->event])
		return true;
	/* Recursion has no cost of its own, and a sleeper has it off the CPU. */
	return row->kind != ROW_BOTTOM_UP &&
	       (row->folded ||
		row->off_cpu_ns > share * MAX(view->profile->duration_ns, view->whole->off_cpu_ns));
}

static void push_reversed(GPtrArray *stack, GPtrArray *rows)
{
	for (uint32_t i = rows->len; i--;)
		g_ptr_array_add(stack, rows->pdata[i]);
	g_ptr_array_unref(rows);
}

uint32_t report_walk(const struct report *report,
		     void (*visit)(struct view_row *row, void *context), void *context)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	uint32_t shown = 0, roots = 0, left_out = 0;

	push_reversed(stack, report_rows(report));
	while (stack->len && (!report->limit || shown < report->limit)) {
		struct view_row *row = g_ptr_array_steal_index_fast(stack, stack->len - 1);

		if (!is_big_enough(report, row) ||
		    (report->prune && report->kind == REPORT_BOTTOM_UP && !row->depth &&
		     ++roots > PRUNE_ROOTS)) {
			left_out++;
			continue;
		}
		visit(row, context);
		shown++;
		if (view_has_children(report->view, row)) {
			GPtrArray *children = view_children(report->view, row);

			column_sort(report->view, report->sort, report->reverse, children);
			push_reversed(stack, children);
		}
	}
	return left_out + stack->len;
}
