/* SPDX-License-Identifier: MIT */
/* The names that only the tool knows: groups, events in sysfs, and tracepoints. */
#ifndef TOOLS_EVENTS_NAMES_H
#define TOOLS_EVENTS_NAMES_H

#include "lib/set/names.h"

#include <glib.h>

struct event_group {
	const char *name;
	const char *events; /* NULL for top-down, whose events depend on the CPU */
	const char *about;
};

/* Ends with a NULL name. */
extern const struct event_group event_groups[];

/* The events of @group on this CPU, separated by commas; NULL if it lacks them. g_free() it. */
char *event_group_members(const struct event_group *group);

/* The same for top-down alone, and the encoding of one of those events as another name. */
char *topdown_members(void);
const char *topdown_encoding(const char *name);

/* Encodes "pmu/term=value,alias/". Leaves the name and the modes of @event alone. */
bool sysfs_encode(const char *text, struct percall_event *event, GError **error);

/* The factor and the unit that sysfs gives for "pmu/alias/"; 1 and "" for any other event. */
double sysfs_scale(const char *name, char unit[static 16]);

/* The CPUs on which a PMU outside the cores is read, as text; NULL for other PMUs. g_free() it. */
char *sysfs_cpumask(const char *name);

/* Whether a core PMU offers an event called @alias. */
bool sysfs_core_has(const char *alias);

/* Encodes "system:name". Returns 0, -ENOENT, or -EACCES if tracefs is out of reach. */
int tracepoint_encode(const char *name, struct percall_event *event);

enum event_family {
	FAMILY_SHORT,
	FAMILY_CACHE,
	FAMILY_SYSFS,
	FAMILY_CPU
};

/* Calls @visit with every name of @family; @about may be NULL. */
void event_names_visit(enum event_family family,
		       void (*visit)(const char *name, const char *about, void *data), void *data);

/* The known names nearest to @name, separated by commas; NULL if none is near. g_free() it. */
char *event_names_near(const char *name);

#endif
