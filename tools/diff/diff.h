/* SPDX-License-Identifier: MIT */
/* Two profiles side by side. Ticks become nanoseconds, and a merged profile counts as its mean. */
#ifndef TOOLS_DIFF_DIFF_H
#define TOOLS_DIFF_DIFF_H

#include "tools/view/view.h"

#include <stdio.h>

enum side {
	OLD,
	NEW,
	SIDES
};

enum diff_figure {
	BY_SELF,
	BY_TOTAL,
	BY_CALLS,
	BY_MEAN,
	BY_P50,
	BY_P99,
	BY_MAX,
	DIFF_FIGURES
};

/* As --by spells them; ends with NULL. */
extern const char *const diff_figure_names[];

/* One function in both builds, or the whole. */
struct change {
	const struct view_row *rows[SIDES];  /* NULL on a side that lacks it */
	double figures[DIFF_FIGURES][SIDES]; /* NAN if unknown */
	double noise;		      /* a change in the chosen figure up to this means nothing */
	double from_calls, from_cost; /* the change in self or total, split by its cause */
	bool significant;
	bool failed; /* the gate */
	char verdict[48];
};

struct diff {
	/* Set by the caller. */
	struct view *views[SIDES];
	uint32_t events[SIDES];
	enum diff_figure by;
	const bool *chosen[SIDES]; /* by function; both NULL for all */
	double noise_share;	   /* how much one run differs from the next; NAN for the default */
	double fail_above;	   /* in percent; NAN for no gate */
	bool force;

	struct change whole;
	GArray *changes; /* largest first */
	GPtrArray *notes;
	bool failed;
};

/* Fails if the profiles are too unlike, or if the gate has nothing to go by. */
bool diff_compare(struct diff *diff, GError **error);
void diff_clear(struct diff *diff);

/* For each function of @views[OLD], the same one in @views[NEW] or PROFILE_NONE. */
uint32_t *diff_match(struct view *const views[SIDES]);

/* In percent; infinite if it grew from nothing. */
double change_growth(const struct change *change, enum diff_figure figure);

/* The figure that the whole is compared by. */
static inline enum diff_figure diff_whole_figure(const struct diff *diff)
{
	return diff->by == BY_CALLS ? BY_CALLS : BY_TOTAL;
}

static inline enum side change_side(const struct change *change)
{
	return change->rows[NEW] ? NEW : OLD;
}

struct diff_layout {
	const char *names[SIDES];
	bool all; /* what is within the noise too */
	uint32_t limit;
	int width;
};

void diff_print_text(const struct diff *diff, const struct diff_layout *layout, FILE *out);
void diff_print_json(const struct diff *diff, FILE *out);

#endif
