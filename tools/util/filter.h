/* SPDX-License-Identifier: MIT */
/*
 * --only and --skip.
 *
 * A glob is tried on a function's name, readable or as the linker has it, and on its module's file
 * name and path. "FUNCTION@MODULE" must match both. One argument may hold several globs, separated
 * by commas. --skip wins over --only. Of folded functions, any one name may match.
 */
#ifndef TOOLS_UTIL_FILTER_H
#define TOOLS_UTIL_FILTER_H

#include <glib.h>
#include <stdbool.h>

struct filter;

/* @only and @skip end with NULL, and either may be NULL. They stay the caller's. */
struct filter *filter_new(char *const *only, char *const *skip);
void filter_free(struct filter *filter);

/* True if there are no globs, so that everything is wanted and no name need be worked out. */
bool filter_is_empty(const struct filter *filter);

/* Whether to profile a function. @module is a path. It and @linkage may be NULL. */
bool filter_wants(struct filter *filter, const char *module, const char *name, const char *linkage);

/* Whether it is --skip that keeps a function out. */
bool filter_skips(const struct filter *filter, const char *module, const char *name,
		  const char *linkage);

/* True if an --only glob picks out @module itself. */
bool filter_names_module(struct filter *filter, const char *module);

/* Calls @visit with each pair of globs of which a function must match both to be picked. */
void filter_each(const struct filter *filter,
		 void (*visit)(void *context, bool skip, const char *function, const char *module),
		 void *context);

/* One sentence for each glob that has matched nothing so far. The caller frees the array. */
GPtrArray *filter_complaints(const struct filter *filter);

#endif
