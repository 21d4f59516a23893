// SPDX-License-Identifier: MIT
/* The table of figures that are ratios of events. */
#include "tools/profile/derived.h"

#include <glib.h>
#include <math.h>

struct term {
	const char *event;
	double factor;
};

struct formula {
	const char *name, *title, *about;
	bool percent;
	struct term above[DERIVED_TERMS], below[DERIVED_TERMS];
};

#define RATE(name, title, about, part, whole)              \
	{                                                  \
		name, title, about, true, { { part, 1 } }, \
		{                                          \
			{                                  \
				whole, 1                   \
			}                                  \
		}                                          \
	}

#define RETIRING "retiring", "retiring%", "of issue slots did useful work", true
#define SPECULATION "bad-speculation", "bad-spec%", "lost to bad speculation", true
#define FRONTEND "frontend-bound", "frontend%", "lost to the front end", true
#define BACKEND "backend-bound", "backend%", "lost to the back end", true

/* clang-format off */
/* All issue slots, as three families of CPU let them be counted; see tools/events/topdown.c. */
#define COUNTED_SLOTS { { "slots-total", 1 } }
#define SUMMED_SLOTS { { "slots-frontend", 1 }, { "slots-backend", 1 }, { "slots-issued", 1 } }
#define FOUR_A_CYCLE { { "slots-cycles", 4 } }

/* Of the rows with one name, the first that the events allow is used. */
static const struct formula formulas[] = {
	{ "ipc", "IPC", "instructions per cycle", false,
	  { { "instructions", 1 } }, { { "cycles", 1 } } },
	RATE("branch-miss-rate", "br-miss%", "of branches", "branch-misses", "branches"),
	RATE("cache-miss-rate", "miss%", "of cache references", "cache-misses", "cache-references"),
	RATE("l1-miss-rate", "L1-miss%", "of L1 loads", "L1-dcache-load-misses", "L1-dcache-loads"),
	RATE("llc-miss-rate", "LLC-miss%", "of LLC loads", "LLC-load-misses", "LLC-loads"),
	RATE("dtlb-miss-rate", "dTLB-miss%", "of dTLB loads", "dTLB-load-misses", "dTLB-loads"),

	{ RETIRING, { { "slots-retired", 1 } }, COUNTED_SLOTS },
	{ RETIRING, { { "slots-retired", 1 } }, SUMMED_SLOTS },
	{ RETIRING, { { "slots-retired", 1 } }, FOUR_A_CYCLE },
	{ SPECULATION, { { "slots-total", 1 }, { "slots-retired", -1 }, { "slots-frontend", -1 },
			 { "slots-backend", -1 } }, COUNTED_SLOTS },
	{ SPECULATION, { { "slots-issued", 1 }, { "slots-retired", -1 } }, SUMMED_SLOTS },
	{ SPECULATION, { { "slots-issued", 1 }, { "slots-retired", -1 }, { "slots-recovery", 4 } },
	  FOUR_A_CYCLE },
	{ FRONTEND, { { "slots-frontend", 1 } }, COUNTED_SLOTS },
	{ FRONTEND, { { "slots-frontend", 1 } }, SUMMED_SLOTS },
	{ FRONTEND, { { "slots-frontend", 1 } }, FOUR_A_CYCLE },
	{ BACKEND, { { "slots-backend", 1 } }, COUNTED_SLOTS },
	{ BACKEND, { { "slots-backend", 1 } }, SUMMED_SLOTS },
	{ BACKEND, { { "slots-cycles", 4 }, { "slots-issued", -1 }, { "slots-frontend", -1 },
		     { "slots-recovery", -4 } }, FOUR_A_CYCLE },
};
/* clang-format on */

/* A ratio makes sense only of events that count in the same modes. */
static const char *const suffixes[] = { "", ":u", ":k", ":uk" };

static bool bind_terms(const struct term *terms, const char *suffix, const char *const *names,
		       size_t count, struct derived_term *bound, unsigned long long *events)
{
	for (int i = 0; i < DERIVED_TERMS && terms[i].event; i++) {
		size_t length = strlen(terms[i].event), at = 0;

		while (at < count && (strncmp(names[at], terms[i].event, length) != 0 ||
				      strcmp(names[at] + length, suffix) != 0))
			at++;
		if (at == count)
			return false;
		bound[i] = (struct derived_term){ .event = at, .factor = terms[i].factor };
		*events |= at < 64 ? 1ULL << at : 0;
	}
	return true;
}

static bool bind(const struct formula *formula, const char *const *names, size_t count,
		 struct derived *derived)
{
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		*derived = (struct derived){ .name = formula->name,
					     .title = formula->title,
					     .about = formula->about,
					     .percent = formula->percent };
		if (bind_terms(formula->above, suffixes[i], names, count, derived->above,
			       &derived->events) &&
		    bind_terms(formula->below, suffixes[i], names, count, derived->below,
			       &derived->events)) {
			derived->home = derived->above[0].event;
			return true;
		}
	}
	return false;
}

size_t derived_find(const char *const *names, size_t count, struct derived found[DERIVED_MAX])
{
	size_t total = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(formulas) && total < DERIVED_MAX; i++)
		if (!total || strcmp(found[total - 1].name, formulas[i].name) != 0)
			total += bind(&formulas[i], names, count, &found[total]);
	return total;
}

static double add_up(const struct derived_term *terms, const double *values)
{
	double sum = 0;

	for (int i = 0; i < DERIVED_TERMS && terms[i].factor != 0; i++)
		sum += terms[i].factor * values[terms[i].event];
	return sum;
}

double derived_value(const struct derived *derived, const double *values)
{
	double above = add_up(derived->above, values), below = add_up(derived->below, values);

	if (isnan(above) || !(below > 0))
		return NAN;
	/* Estimates, and events that overlap a little, can take a share just out of range. */
	return derived->percent ? CLAMP(100 * above / below, 0, 100) : above / below;
}
