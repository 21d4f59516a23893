// SPDX-License-Identifier: MIT
/* Copies a tree's sums out of the segment, and scales up those that cover only some calls. */
#include "tools/live/estimate.h"

/* With fewer timed calls, a path's mean is less sure than the weights that they were given. */
#define ENOUGH_CALLS 8

/* The anchor was charged for calls that were timed as a subset. Hands their cost down. */
static void move_subset(struct estimate *estimate, const struct live_node *node,
			const struct segment_figures *figures, double untimed)
{
	struct estimate_cell *to = estimate_cells(estimate, node->context);
	struct estimate_cell *from = estimate_cells(estimate, node->parent);
	double count = figures->subset_calls, weight = figures->subset_weight;
	double squares = (double)figures->subset_squares * (1 << 2 * SEGMENT_SQUARE_SHIFT);
	double ticks = figures->sums[0].subset, scale = 1, variance;

	if (count < 1 || weight < count || to == from)
		return;
	variance = squares * weight / count;
	if (count >= ENOUGH_CALLS) {
		scale = untimed / weight;
		variance = scale * scale * MAX(squares * weight - ticks * ticks, 0) / count;
	}
	for (uint32_t slot = 0; slot < estimate->slots; slot++) {
		double moved = figures->sums[slot].subset * scale;
		/* The other events are taken to vary as much as the ticks do. */
		double own =
			slot ? moved * moved *
					MIN(variance / MAX(ticks * ticks * scale * scale, 1), 1)
			     : variance;

		to[slot].timed += moved;
		from[slot].timed -= moved;
		to[slot].variance += own;
		from[slot].variance += own;
	}
}

static void read_node(const struct live *live, struct estimate *estimate, uint32_t index)
{
	const struct live_node *node = estimate_node(estimate, index);
	const struct segment_node *shared = (const void *)(live->base + node->offset);
	const struct segment_figures *figures =
		live_at(live, READ_ONCE(shared->figures),
			sizeof(*figures) + live->slots * sizeof(*figures->sums));
	struct estimate_cell *cells = estimate_cells(estimate, index);
	struct estimate_row *row = &estimate->rows[index];
	uint64_t whole = figures ? READ_ONCE(figures->whole_calls) : 0;

	row->calls = READ_ONCE(shared->calls);
	whole = MIN(whole, row->calls);
	/* Its thread may be between counting a call and starting to time it. */
	if (!live->ended && whole + 1 == row->calls && !(figures && figures->subset_calls))
		whole++;
	if (node->parent != PROFILE_NONE) {
		estimate->rows[node->context].probes += row->calls - whole;
		estimate->rows[node->parent].probes += row->calls - whole;
	}
	if (!figures)
		return;
	row->timed_calls = MIN(whole + figures->subset_calls, row->calls);
	row->samples = figures->samples;
	row->off_cpu = figures->off_cpu;
	for (uint32_t slot = 0; slot < estimate->slots; slot++) {
		cells[slot].measured = figures->sums[slot].charged[0];
		cells[slot].timed += figures->sums[slot].charged[1];
		cells[slot].sampled = figures->sums[slot].sampled;
	}
	if (node->parent != PROFILE_NONE)
		move_subset(estimate, node, figures, row->calls - whole);
}

/*
 * A few timed calls, or none, say little about how much the others vary, and what they miss stays
 * with the caller. So calls are taken to vary by at least their mean, which the samples tell.
 */
static void doubt_untimed_calls(const struct live *live, struct estimate *estimate)
{
	g_autofree double *within = g_new0(double, estimate->count);
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);

	for (uint32_t i = estimate->count; shared->sample_period && i--;) {
		const struct live_node *node = estimate_node(estimate, i);
		const struct estimate_row *row = &estimate->rows[i];
		double unseen;

		within[i] += estimate_cells(estimate, i)->sampled;
		if (node->parent == PROFILE_NONE || !row->calls)
			continue;
		within[node->parent] += within[i];
		unseen = within[i] * (row->calls - row->timed_calls) / row->calls;
		estimate_cells(estimate, node->parent)->variance +=
			unseen * unseen / (row->timed_calls + 1);
		estimate_cells(estimate, i)->variance += unseen * unseen / (row->timed_calls + 1);
	}
}

static double whole_of(const struct estimate_cell *cell)
{
	return cell->measured + cell->timed;
}

/* The recorder's measure of how much of a node ran, in all turns. */
static double in_all_turns(const struct live *live, const struct estimate_cell *cells)
{
	double sum = 0;

	for (uint32_t slot = live->settings.plan.count; slot < live->slots; slot++)
		sum += whole_of(&cells[slot]);
	return sum;
}

/* Sums, for each function of the tree, @event and how much of the function ran in its @turn. */
static void sum_turn(struct estimate *estimate, unsigned int event, uint32_t turn)
{
	for (uint32_t i = 0; i < estimate->count; i++) {
		struct live_totals *totals = &estimate_node(estimate, i)->function->totals;

		totals->turn_count = totals->turn_measure = 0;
	}
	for (uint32_t i = 0; i < estimate->count; i++) {
		struct live_totals *totals = &estimate_node(estimate, i)->function->totals;
		const struct estimate_cell *cells = estimate_cells(estimate, i);

		totals->turn_count += whole_of(&cells[event]);
		totals->turn_measure += whole_of(&cells[turn]);
		estimate->turn_shares[event] += whole_of(&cells[turn]);
	}
}

static void scale_turns(const struct live *live, struct estimate *estimate, unsigned int event)
{
	const struct percall_plan *plan = &live->settings.plan;
	uint32_t turn = plan->count + plan->events[event].turn;

	sum_turn(estimate, event, turn);
	for (uint32_t i = 0; i < estimate->count; i++) {
		const struct live_totals *totals = &estimate_node(estimate, i)->function->totals;
		struct estimate_cell *cells = estimate_cells(estimate, i), *cell = &cells[event];
		double own = whole_of(&cells[turn]), all = in_all_turns(live, cells);
		double value = 0, error = 1;

		if (own > 0) {
			double share = MIN(own / all, 1);

			/* As if each millisecond of the measure were a sample, varying by half. */
			error = (1 - share) / (1 + live_ns(live, own) / 1e6) / 4;
			value = whole_of(cell) / share;
		} else if (totals->turn_measure > 0) {
			/* The function's rate on its other paths is all there is to go by. */
			value = all * totals->turn_count / totals->turn_measure;
		} else {
			estimate->rows[i].missed |= 1U << event;
		}
		*cell = (struct estimate_cell){ .timed = value,
						.variance =
							cell->variance + value * value * error };
	}
}

void estimate_read(const struct live *live, struct estimate *estimate)
{
	const struct percall_plan *plan = &live->settings.plan;
	const struct segment_tree *shared = live_shared_tree(live, estimate->tree);
	struct live_pending pending = live_pending(live, estimate->tree);
	uint32_t anchor = live_node_index(live, estimate->tree, shared->anchor);

	estimate->count = estimate->tree->nodes->len;
	estimate->slots = live->slots;
	estimate->rows = g_new0(struct estimate_row, estimate->count);
	estimate->cells = g_new0(struct estimate_cell, (size_t)estimate->count * live->slots);
	for (uint32_t i = 0; i < estimate->count; i++)
		read_node(live, estimate, i);
	doubt_untimed_calls(live, estimate);

	for (uint32_t i = 0; plan->turns > 1 && i < estimate->count; i++)
		estimate->turn_shares[0] += in_all_turns(live, estimate_cells(estimate, i));
	for (unsigned int event = 1; event < plan->count; event++)
		if (plan->events[event].turn != PERCALL_EVERY_TURN)
			scale_turns(live, estimate, event);

	estimate->ticks = shared->ticks;
	/* What follows a process's last call is its teardown. */
	if (anchor != PROFILE_NONE && (anchor || !live->ended)) {
		estimate_cells(estimate, anchor)->measured += pending.ticks;
		estimate->rows[anchor].off_cpu += pending.wall - pending.ticks;
		estimate->ticks += pending.ticks;
	}
}

double estimate_coverage(const struct live *live, const struct estimate *estimates,
			 unsigned int event)
{
	double counted = 0, all = 0;

	if (!event || live->settings.plan.events[event].turn == PERCALL_EVERY_TURN)
		return 1;
	for (unsigned int i = 0; i < live->trees->len; i++) {
		counted += estimates[i].turn_shares[event];
		all += estimates[i].turn_shares[0];
	}
	return all > 0 ? CLAMP(counted / all, 0, 1) : 0;
}
