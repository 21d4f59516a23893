// SPDX-License-Identifier: MIT
/* How much each function changed, why, and whether that is more than noise. */
#include "tools/diff/diff.h"
#include "tools/util/message.h"
#include "tools/view/advice.h"
#include "tools/view/column.h"

#include <math.h>

#define SIGMAS 3
/* What no single run can show: how much the next would differ, with other placement and clocks. */
#define TIME_NOISE 0.05
#define LEAST_NOISE 0.01
#define SMALL_CHANGE 0.0025
#define SMALL_CHANGE_NS 1
/* With this many runs merged, their own spread takes the place of TIME_NOISE. */
#define ENOUGH_RUNS 3
/* A cause is named if it explains this much of what changed. */
#define NOTABLE_CAUSE 0.2

const char *const diff_figure_names[] = { "self", "total", "calls", "mean",
					  "p50",  "p99",   "max",   NULL };
static const char *const side_names[] = { "old", "new" };

static double runs(const struct diff *diff, enum side side)
{
	return MAX(diff->views[side]->profile->nr_ranks, 1);
}

static double unit(const struct diff *diff, enum side side)
{
	return diff->events[side] == PROFILE_TICKS ? 1e9 / diff->views[side]->profile->tick_hz : 1;
}

static void fill_side(const struct diff *diff, struct change *change, enum side side)
{
	struct view *view = diff->views[side];

	for (int figure = 0; figure < DIFF_FIGURES; figure++) {
		const struct column *column =
			column_of(view, diff_figure_names[figure], diff->events[side]);
		double value = column && figure <= BY_CALLS ? 0 : NAN;

		if (change->rows[side])
			value = column_value(view, column, change->rows[side]);
		if (figure != BY_CALLS)
			value *= unit(diff, side);
		else if (change->rows[side] && view_partial(view, change->rows[side]))
			value = NAN;
		change->figures[figure][side] =
			figure <= BY_CALLS ? value / runs(diff, side) : value;
	}
}

/* The standard deviation of @count runs is about their range divided by this. */
static double range_in_sigmas(double count)
{
	return 0.5 + 1.12 * log(MIN(count, 100));
}

static bool has_spread(const struct diff *diff, enum side side)
{
	return diff->events[side] == PROFILE_TICKS && runs(diff, side) >= ENOUGH_RUNS;
}

/* The variance of one side's self or total, in the event's own unit, squared. */
static double sum_variance(const struct diff *diff, const struct view_row *row, enum side side,
			   bool self)
{
	struct view *view = diff->views[side];
	const struct view_cost *cost = &row->cost[diff->events[side]];
	const struct profile_spread *spread = view_spread(view, row);
	double count = runs(diff, side);
	double variance = (self ? cost->self_variance : cost->total_variance) / (count * count);

	if (spread && has_spread(diff, side)) {
		const struct profile_range *range = self ? &spread->self : &spread->total;
		double sigma = (range->max - (spread->ranks < count ? 0 : range->min)) /
			       range_in_sigmas(count);

		return MAX(variance, sigma * sigma / count);
	}
	return variance;
}

/* A percentile is as sure as the calls around it are close together. */
static double percentile_variance(const struct diff *diff, const struct view_row *row,
				  enum side side)
{
	struct view *view = diff->views[side];
	const struct histogram *histogram = view_row_histogram(view, row, diff->events[side]);
	double step = diff->events[side] == PROFILE_TICKS ? view->profile->tick_step : 1;
	double fraction = diff->by == BY_P50 ? 0.5 : diff->by == BY_P99 ? 0.99 : 1;
	double count = MAX(row->timed_calls, 1);
	double reach = MAX(sqrt(fraction * (1 - fraction) / count), 1 / count);

	return pow((histogram_quantile(histogram, MIN(fraction + reach, 1), step) -
		    histogram_quantile(histogram, MAX(fraction - reach, 0), step)) /
			   2,
		   2);
}

static double variance_of(const struct diff *diff, const struct change *change, enum side side)
{
	const struct view_row *row = change->rows[side];
	double variance;

	if (!row || diff->by == BY_CALLS)
		return 0;
	if (diff->by >= BY_P50)
		variance = percentile_variance(diff, row, side);
	else
		variance = sum_variance(diff, row, side, diff->by == BY_SELF);
	if (diff->by == BY_MEAN)
		variance /= pow(MAX(row->calls, 1) / runs(diff, side), 2);
	return variance * pow(unit(diff, side), 2);
}

static bool is_repeatable(const char *event)
{
	return g_str_has_prefix(event, "instructions") || !strcmp(event, "branches");
}

static double noise_of(const struct diff *diff, const struct change *change)
{
	const double *values = change->figures[diff->by];
	double share = diff->noise_share, slack = 0;

	if (isnan(share) &&
	    (diff->by == BY_CALLS ||
	     is_repeatable(diff->views[OLD]->profile->events[diff->events[OLD]].name)))
		share = 0;
	else if (isnan(share))
		share = diff->by <= BY_MEAN && has_spread(diff, OLD) && has_spread(diff, NEW)
				? LEAST_NOISE
				: TIME_NOISE;

	/* Among hundreds of functions, some small one always meets an interrupt or a cold cache. */
	if (diff->events[OLD] == PROFILE_TICKS && diff->by <= BY_TOTAL &&
	    isnan(diff->noise_share) && !diff->chosen[OLD])
		slack = SMALL_CHANGE * diff->whole.figures[BY_TOTAL][OLD];
	else if (diff->events[OLD] == PROFILE_TICKS && diff->by > BY_CALLS &&
		 isnan(diff->noise_share))
		slack = SMALL_CHANGE_NS;
	return MAX(SIGMAS * sqrt(variance_of(diff, change, OLD) + variance_of(diff, change, NEW)),
		   MAX(share * MAX(values[OLD], values[NEW]), slack));
}

/* Each cause is weighed at the mean of the other's two values, so the parts add up exactly. */
static void split_change(const struct diff *diff, struct change *change)
{
	const double *sum = change->figures[diff->by == BY_SELF ? BY_SELF : BY_TOTAL];
	const double *calls = change->figures[BY_CALLS];

	change->from_calls = NAN;
	if (calls[OLD] > 0 && calls[NEW] > 0)
		change->from_calls = (calls[NEW] - calls[OLD]) *
				     (sum[OLD] / calls[OLD] + sum[NEW] / calls[NEW]) / 2;
	change->from_cost = sum[NEW] - sum[OLD] - change->from_calls;
}

static void give_verdict(const struct diff *diff, struct change *change)
{
	static const char *const costs[2][2] = { { "cheaper", "costlier" },
						 { "faster", "slower" } };
	const char *const *words = costs[diff->events[OLD] == PROFILE_TICKS];
	double delta = change->figures[diff->by][NEW] - change->figures[diff->by][OLD];
	double notable = NOTABLE_CAUSE * (fabs(change->from_calls) + fabs(change->from_cost));
	const char *often = change->figures[BY_CALLS][NEW] > change->figures[BY_CALLS][OLD]
				    ? "called more often"
				    : "called less often";
	bool by_calls = fabs(change->from_calls) >= notable;
	bool by_cost = fabs(change->from_cost) >= notable &&
		       fabs(change->from_cost) > MIN(change->noise, fabs(change->from_calls));
	char *verdict = change->verdict;
	size_t size = sizeof(change->verdict);

	if (!change->rows[OLD] || !change->rows[NEW])
		g_strlcpy(verdict, change->rows[NEW] ? "new" : "gone", size);
	else if (!change->significant)
		g_strlcpy(verdict,
			  isnan(delta) ? "unknown"
			  : delta == 0 ? "same"
				       : "within noise",
			  size);
	else if (diff->by > BY_CALLS)
		g_snprintf(verdict, size, "%s per call", words[delta > 0]);
	else if (diff->by == BY_CALLS || (by_calls && !by_cost && change != &diff->whole))
		g_strlcpy(verdict, often, size);
	else if (isnan(change->from_calls) || change == &diff->whole)
		g_strlcpy(verdict, words[delta > 0], size);
	else
		g_snprintf(verdict, size, "%s%s%s per call", by_calls ? often : "",
			   by_calls ? ", " : "", words[change->from_cost > 0]);
}

static void weigh(const struct diff *diff, struct change *change)
{
	const double *values = change->figures[diff->by];

	fill_side(diff, change, OLD);
	fill_side(diff, change, NEW);
	change->noise = noise_of(diff, change);
	change->significant = fabs(values[NEW] - values[OLD]) > change->noise;
	split_change(diff, change);
	give_verdict(diff, change);
}

double change_growth(const struct change *change, enum diff_figure figure)
{
	const double *values = change->figures[figure];

	return values[NEW] == values[OLD] ? 0 : 100 * (values[NEW] - values[OLD]) / values[OLD];
}

static void add_change(struct diff *diff, uint32_t old, uint32_t new)
{
	struct change change = { .rows = {
					 old == PROFILE_NONE ? NULL
							     : diff->views[OLD]->functions[old],
					 new == PROFILE_NONE ? NULL
							     : diff->views[NEW]->functions[new],
				 } };

	if (diff->chosen[OLD] && !(change.rows[OLD] && diff->chosen[OLD][old]) &&
	    !(change.rows[NEW] && diff->chosen[NEW][new]))
		return;
	weigh(diff, &change);
	g_array_append_val(diff->changes, change);
}

static int largest_first(const void *left, const void *right, void *context)
{
	enum diff_figure by = ((const struct diff *)context)->by;
	const struct change *a = left, *b = right;
	double first = fmax(fabs(a->figures[by][NEW] - a->figures[by][OLD]), -1);
	double second = fmax(fabs(b->figures[by][NEW] - b->figures[by][OLD]), -1);

	return (first < second) - (first > second);
}

static void list_changes(struct diff *diff)
{
	g_autofree uint32_t *partners = diff_match(diff->views);
	g_autofree bool *matched = g_new0(bool, diff->views[NEW]->profile->nr_functions + 1);

	for (uint32_t i = 0; i < diff->views[OLD]->profile->nr_functions; i++) {
		if (partners[i] != PROFILE_NONE)
			matched[partners[i]] = true;
		if (diff->views[OLD]->functions[i])
			add_change(diff, i, partners[i]);
	}
	for (uint32_t i = 0; i < diff->views[NEW]->profile->nr_functions; i++)
		if (diff->views[NEW]->functions[i] && !matched[i])
			add_change(diff, PROFILE_NONE, i);
	g_array_sort_with_data(diff->changes, largest_first, diff);
}

/* Takes @reason: an error if @grave and not forced, else a note. */
static bool object(struct diff *diff, bool grave, char *reason, GError **error)
{
	g_ptr_array_add(diff->notes, reason);
	return !grave || diff->force ||
	       fail(error, "%s\n--force compares them all the same.", reason);
}

static bool check_side(struct diff *diff, enum side side, GError **error)
{
	struct view *view = diff->views[side];
	const struct profile *profile = view->profile;

	if (!profile->nr_paths || !profile->tick_hz)
		return fail(error, "the %s profile has no figures: nothing was recorded",
			    side_names[side]);
	if (!column_of(view, diff_figure_names[diff->by], diff->events[side]))
		return fail(error, "the %s profile was sampled, so it has no %s", side_names[side],
			    diff_figure_names[diff->by]);
	if (profile->nr_ranks > 1)
		object(diff, false,
		       g_strdup_printf("The %s figures are means of %u merged profiles.",
				       side_names[side], profile->nr_ranks),
		       NULL);
	if (profile->capped)
		object(diff, false,
		       g_strdup_printf(
			       "The %s profile reached the cap on paths, so its functions' totals are lower bounds.",
			       side_names[side]),
		       NULL);
	return !(view->whole->lacks & 1U << diff->events[side]) ||
	       object(diff, true,
		      g_strdup_printf("Some threads of the %s profile did not count %s.",
				      side_names[side], profile->events[diff->events[side]].name),
		      error);
}

static bool check_alike(struct diff *diff, GError **error)
{
	const struct profile *old = diff->views[OLD]->profile, *new = diff->views[NEW]->profile;
	g_autofree char *old_end = advice_end(old);
	g_autofree char *new_end = advice_end(new);

	if (!check_side(diff, OLD, error) || !check_side(diff, NEW, error))
		return false;
	if (old->mode != new->mode &&
	    !object(diff, true,
		    g_strdup_printf(
			    "The modes differ (%s, then %s), and so does what their figures include.",
			    profile_mode_names[old->mode], profile_mode_names[new->mode]),
		    error))
		return false;
	/* A run that broke off early would pass any gate. */
	if (strcmp(old_end, new_end) != 0 &&
	    !object(diff, !isnan(diff->fail_above),
		    g_strdup_printf("The runs ended differently: %s, then %s.", old_end, new_end),
		    error))
		return false;
	if (diff->events[OLD] == PROFILE_TICKS &&
	    fabs((double)new->tick_hz / old->tick_hz - 1) > 0.005)
		object(diff, false,
		       g_strdup_printf(
			       "The tick rates differ (%.0f, then %.0f MHz); each was converted to time.",
			       old->tick_hz / 1e6, new->tick_hz / 1e6),
		       NULL);
	if (strcmp(old->source, new->source) != 0)
		object(diff, false,
		       g_strdup_printf("The sources differ (%s, then %s).", old->source,
				       new->source),
		       NULL);
	return true;
}

/* The margin keeps rounding from failing a change that is exactly at the limit. */
static bool judge(struct diff *diff, struct change *change, enum diff_figure figure)
{
	change->failed = change_growth(change, figure) > diff->fail_above + 1e-9;
	diff->failed |= change->failed;
	return change->rows[NEW] && !isnan(change_growth(change, figure));
}

static bool apply_gate(struct diff *diff, GError **error)
{
	bool judged = false;

	if (!diff->chosen[OLD] && diff->by > BY_CALLS)
		return fail(error, "to gate on %s, name the functions with --function",
			    diff_figure_names[diff->by]);
	if (!diff->chosen[OLD])
		judged = judge(diff, &diff->whole, diff_whole_figure(diff));
	for (guint i = 0; diff->chosen[OLD] && i < diff->changes->len; i++) {
		struct change *change = &g_array_index(diff->changes, struct change, i);

		for (int side = OLD; side < SIDES; side++)
			if (change->rows[side] &&
			    view_partial(diff->views[side], change->rows[side]) &&
			    !object(diff, true,
				    g_strdup_printf(
					    "%s was counted for only a part of the %s run.",
					    view_name(diff->views[side], change->rows[side]),
					    side_names[side]),
				    error))
				return false;
		judged |= judge(diff, change, diff->by);
	}
	return judged ||
	       fail(error,
		    "the gate has nothing to go by: no chosen function has a %s in the new profile to compare",
		    diff_figure_names[diff->by]);
}

bool diff_compare(struct diff *diff, GError **error)
{
	enum diff_figure by = diff->by;

	diff->changes = g_array_new(false, false, sizeof(struct change));
	diff->notes = g_ptr_array_new_with_free_func(g_free);
	if (!check_alike(diff, error))
		return false;

	diff->whole.rows[OLD] = diff->views[OLD]->whole;
	diff->whole.rows[NEW] = diff->views[NEW]->whole;
	diff->by = diff_whole_figure(diff);
	weigh(diff, &diff->whole);
	diff->by = by;
	list_changes(diff);
	return isnan(diff->fail_above) || apply_gate(diff, error);
}

void diff_clear(struct diff *diff)
{
	g_clear_pointer(&diff->changes, g_array_unref);
	g_clear_pointer(&diff->notes, g_ptr_array_unref);
}
