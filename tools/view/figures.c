// SPDX-License-Identifier: MIT
/* The column table. */
#include "tools/view/figures.h"
#include "tools/profile/derived.h"

#include <math.h>

#define FIGURE(name)                                                                     \
	static double name(struct view *view, G_GNUC_UNUSED const struct column *column, \
			   const struct view_row *row)

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

FIGURE(calls)
{
	return view_calls_known(view, row) ? (double)row->calls : NAN;
}

FIGURE(call_rate)
{
	return ratio(calls(view, column, row), view->profile->duration_ns / 1e9);
}

FIGURE(timed_calls)
{
	return view_calls_known(view, row) ? (double)row->timed_calls : NAN;
}

FIGURE(samples)
{
	return view->profile->sample_hz || view->whole->samples ? (double)row->samples : NAN;
}

FIGURE(self)
{
	if (row->folded || !view_self_known(view, row, column->event))
		return NAN;
	return row->cost[column->event].self;
}

FIGURE(total)
{
	if (row->folded || !view_total_known(view, row, column->event))
		return NAN;
	return row->cost[column->event].total;
}

FIGURE(self_share)
{
	return 100 * ratio(self(view, column, row), view->base[column->event]);
}

FIGURE(total_share)
{
	return 100 * ratio(total(view, column, row), view->base[column->event]);
}

FIGURE(cpu_share)
{
	const struct profile *profile = view->profile;

	return 100 * ratio(self(view, column, row), profile->duration_ns / 1e9 * profile->tick_hz);
}

FIGURE(self_error)
{
	return isnan(self(view, column, row))
		       ? NAN
		       : sqrt((double)row->cost[column->event].self_variance);
}

/* Samples go on adding to the time of a function whose calls are no longer counted. */
FIGURE(all_calls)
{
	return view_partial(view, row) ? NAN : calls(view, column, row);
}

FIGURE(self_per_call)
{
	return ratio(self(view, column, row), all_calls(view, column, row));
}

FIGURE(mean)
{
	const struct histogram *histogram = view_row_histogram(view, row, column->event);
	bool some_calls =
		view_partial(view, row) || (view->undisturbed && column->event == PROFILE_TICKS);

	/* Recursive calls are each in the histogram, but only the outermost is in the total. */
	if (some_calls || (row->repeated && histogram->weight))
		return histogram_mean(histogram);
	return ratio(total(view, column, row), calls(view, column, row));
}

FIGURE(percentile)
{
	const struct histogram *histogram = view_row_histogram(view, row, column->event);
	double fraction = column->type->fraction;

	if (!histogram->weight)
		return NAN;
	if (fraction == 0 || fraction == 1)
		return fraction == 0 ? histogram->min : histogram->max;
	return histogram_quantile(histogram, fraction,
				  column->event == PROFILE_TICKS ? view->profile->tick_step : 1);
}

FIGURE(off_cpu)
{
	return isnan(self(view, column, row)) ? NAN : (double)row->off_cpu_ns;
}

FIGURE(wall)
{
	return off_cpu(view, column, row) +
	       1e9 * ratio(total(view, column, row), view->profile->tick_hz);
}

FIGURE(disturbed)
{
	struct view_tail tail;

	return row->kind == ROW_FUNCTION && view_tail(view, row->id, &tail) ? 100 * tail.disturbed
									    : NAN;
}

FIGURE(rank_min)
{
	const struct profile_spread *spread = view_spread(view, row);

	if (!spread)
		return NAN;
	return spread->ranks < view->profile->nr_ranks ? 0 : spread->self.min;
}

FIGURE(rank_mean)
{
	return view_spread(view, row) ? self(view, column, row) / view->profile->nr_ranks : NAN;
}

FIGURE(rank_max)
{
	const struct profile_spread *spread = view_spread(view, row);

	return spread ? (double)spread->self.max : NAN;
}

FIGURE(imbalance)
{
	return 100 * (ratio(rank_max(view, column, row), rank_mean(view, column, row)) - 1);
}

FIGURE(derived)
{
	double values[PROFILE_MAX_EVENTS];

	for (uint32_t event = 0; event < view->profile->nr_events; event++)
		values[event] = view_self_known(view, row, event) && !row->folded
					? (double)row->cost[event].self
					: NAN;
	return derived_value(column->formula, values);
}

const struct column_type derived_type = { .name = "derived",
					  .basis = BASIS_SELF,
					  .value = derived };

#define PERCENTILE(name_, fraction_, priority_, help_) \
	{                                              \
		.name = (name_),                       \
		.help = (help_),                       \
		.unit = UNIT_TICKS,                    \
		.basis = BASIS_PER_CALL,               \
		.needs = NEEDS_CALLS,                  \
		.per_event = true,                     \
		.priority = (priority_),               \
		.fraction = (fraction_),               \
		.value = percentile,                   \
	}

/* clang-format off */
const struct column_type figure_types[] = {
	{ .name = "self%", .help = "share of the whole spent in the function itself",
	  .unit = UNIT_PERCENT, .basis = BASIS_SELF, .per_event = true, .priority = 1,
	  .value = self_share },
	{ .name = "total%", .help = "share of the whole spent in the function and its callees",
	  .unit = UNIT_PERCENT, .basis = BASIS_TOTAL, .per_event = true, .value = total_share },
	{ .name = "cpu%", .help = "self, as a share of one CPU",
	  .unit = UNIT_PERCENT, .basis = BASIS_SELF, .value = cpu_share },
	{ .name = "self", .help = "spent in the function itself",
	  .unit = UNIT_TICKS, .basis = BASIS_SELF, .per_event = true, .priority = 6, .value = self },
	{ .name = "error", .help = "standard error of self; 0 if it was measured",
	  .unit = UNIT_TICKS, .per_event = true, .value = self_error },
	{ .name = "total", .help = "spent in the function and its callees; recursion counts once",
	  .unit = UNIT_TICKS, .basis = BASIS_TOTAL, .per_event = true, .priority = 3,
	  .value = total },
	{ .name = "calls", .help = "number of calls",
	  .unit = UNIT_CALLS, .basis = BASIS_CALLS, .needs = NEEDS_CALLS, .priority = 2,
	  .value = calls },
	{ .name = "calls/s", .help = "calls a second",
	  .unit = UNIT_COUNT, .basis = BASIS_CALLS, .needs = NEEDS_CALLS, .value = call_rate },
	{ .name = "timed", .help = "calls that were timed",
	  .unit = UNIT_CALLS, .needs = NEEDS_CALLS, .value = timed_calls },
	{ .name = "samples", .help = "samples that fell in the function itself",
	  .unit = UNIT_COUNT, .needs = NEEDS_SAMPLES, .value = samples },
	{ .name = "self/call", .help = "self, divided by calls",
	  .unit = UNIT_TICKS, .basis = BASIS_SELF, .needs = NEEDS_CALLS, .per_event = true,
	  .value = self_per_call },
	{ .name = "mean", .help = "mean cost of a call, with its callees",
	  .unit = UNIT_TICKS, .basis = BASIS_TOTAL, .needs = NEEDS_CALLS, .per_event = true,
	  .value = mean },
	PERCENTILE("min", 0, 0, "cheapest call seen"),
	PERCENTILE("p50", 0.5, 4, "median call"),
	PERCENTILE("p90", 0.9, 0, "one call in 10 costs more"),
	PERCENTILE("p99", 0.99, 5, "one call in 100 costs more"),
	PERCENTILE("p99.9", 0.999, 0, "one call in 1000 costs more"),
	PERCENTILE("max", 1, 7, "costliest call seen"),
	{ .name = "off-cpu", .help = "time asleep or waiting for a CPU, with callees",
	  .unit = UNIT_NS, .needs = NEEDS_OFF_CPU, .priority = 9, .value = off_cpu },
	{ .name = "wall", .help = "total and off-cpu together",
	  .unit = UNIT_NS, .basis = BASIS_TOTAL, .needs = NEEDS_OFF_CPU, .value = wall },
	{ .name = "disturbed", .help = "share of the calls past p99 that were preempted, faulted or interrupted",
	  .unit = UNIT_PERCENT, .needs = NEEDS_CALLS | NEEDS_CAUSES, .value = disturbed },
	{ .name = "rank-min", .help = "least self of any rank",
	  .unit = UNIT_TICKS, .needs = NEEDS_RANKS, .priority = 3, .value = rank_min },
	{ .name = "rank-mean", .help = "mean self of the ranks",
	  .unit = UNIT_TICKS, .needs = NEEDS_RANKS, .priority = 2, .value = rank_mean },
	{ .name = "rank-max", .help = "most self of any rank",
	  .unit = UNIT_TICKS, .needs = NEEDS_RANKS, .priority = 2, .value = rank_max },
	{ .name = "imbalance", .help = "how far rank-max lies above rank-mean",
	  .unit = UNIT_PERCENT, .needs = NEEDS_RANKS, .priority = 1, .value = imbalance },
	{},
};
/* clang-format on */

static const char *module_name(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);

	return function ? view->profile->modules[function->module].name : "";
}

static const char *signature(struct view *view, const struct view_row *row)
{
	const struct profile_function *function = view_function(view, row);

	return function ? function->signature : "";
}

const struct column_type text_types[] = {
	{ .name = "module", .help = "program or library", .priority = 12, .text = module_name },
	{ .name = "source", .help = "source file and line", .text = view_source },
	{ .name = "signature", .help = "parameters", .text = signature },
	{ .name = "name", .title = "function", .help = "name", .priority = -1, .text = view_name },
	{},
};
