/* SPDX-License-Identifier: MIT */
/* From the names of events to their encodings. */
#ifndef LIB_SET_NAMES_H
#define LIB_SET_NAMES_H

#include "lib/counter/plan.h"

#include <stddef.h>

#pragma GCC visibility push(hidden)

#define PERCALL_NO_PERF_TYPE UINT32_MAX

/* One of the names that need no libpfm4. @type is PERCALL_NO_PERF_TYPE if perf lacks the event. */
struct percall_name {
	const char *name;
	const char *alias;
	enum percall_event_kind kind;
	uint32_t type;
	uint64_t config;
	const char *about;
};

/* Ends with a NULL name. */
extern const struct percall_name percall_names[];

/* Writes the @index-th of perf's names for cache events, and its config. False past the last. */
bool percall_cache_name(unsigned int index, char name[static 32], uint64_t *config);

/*
 * Copies the next name from the list at *@cursor, without the spaces around it. Commas between
 * slashes belong to the name. Returns 1, 0 at the end, or -ENAMETOOLONG.
 */
int percall_next_name(const char **cursor, char name[static PERCALL_EVENT_NAME_SIZE]);

/*
 * Cuts a suffix such as ":u" or ":uk" off @name, and sets @event->user and @event->kernel from it.
 * With no suffix, both stay as they are.
 */
void percall_cut_suffix(char *name, struct percall_event *event);

/*
 * Encodes one event, in any letter case. With no suffix it counts in user mode, and in the kernel
 * too if @kernel. Returns 0, -ENOENT for an unknown name, -EINVAL for a known one with bad
 * attributes, or -ELIBACC if the name needs libpfm4 and that is not installed.
 */
int percall_event_encode(const char *name, bool kernel, struct percall_event *event);

/* Whether perf sees @event only in the kernel, so that in user mode it would read as 0. */
bool percall_needs_kernel(const struct percall_event *event);

/* The part of percall_event_encode() that asks libpfm4, for a name with no suffix. */
int percall_pfm_encode(const char *name, struct percall_event *event);

#pragma GCC visibility pop

#endif
