/* SPDX-License-Identifier: MIT */
/* Figures that are ratios of events, such as instructions per cycle. */
#ifndef TOOLS_PROFILE_DERIVED_H
#define TOOLS_PROFILE_DERIVED_H

#include <stdbool.h>
#include <stddef.h>

#define DERIVED_MAX 16
#define DERIVED_TERMS 4

struct derived_term {
	int event;
	double factor; /* 0 for a term that is not used */
};

/**
 * struct derived - one figure that a list of events allows
 * @name:	a key for options, CSV and JSON: "ipc"
 * @title:	a short column heading: "IPC"
 * @about:	what follows the number in a sentence: "instructions per cycle"
 * @percent:	a share, from 0 to 100
 * @events:	a bit for each of the first 64 events that it is made of
 * @home:	the event that it says most about
 */
struct derived {
	const char *name;
	const char *title;
	const char *about;
	unsigned long long events;
	int home;
	bool percent;
	struct derived_term above[DERIVED_TERMS];
	struct derived_term below[DERIVED_TERMS];
};

/* Finds every figure that the events called @names allow, and returns how many there are. */
size_t derived_find(const char *const *names, size_t count, struct derived found[DERIVED_MAX]);

/* @values has one for each name, NAN if not counted. Returns NAN when the figure is unknown. */
double derived_value(const struct derived *derived, const double *values);

#endif
