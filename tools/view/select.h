/* SPDX-License-Identifier: MIT */
/*
 * Parts of a profile, as the user names them. Each of @patterns, which ends with NULL, is a name or
 * a glob, or several with commas between; letter case counts only if something matches with it.
 * Each function returns a new array with a flag for every entry, or fails if a pattern matches
 * none.
 */
#ifndef TOOLS_VIEW_SELECT_H
#define TOOLS_VIEW_SELECT_H

#include "tools/profile/profile.h"

/* By full name, without parameters and template arguments, or without leading scopes too. */
bool *select_functions(const struct profile *profile, char *const *patterns, GError **error);

/* The same for a profile that still grows: it never fails. With no patterns, every function. */
bool *select_any_functions(const struct profile *profile, char *const *patterns);

/* By name or path. */
bool *select_modules(const struct profile *profile, char *const *patterns, GError **error);

/* By tid or name, within the @processes named by pid or program. Either list may be NULL. */
bool *select_threads(const struct profile *profile, char *const *threads, char *const *processes,
		     GError **error);

/* The index of the event @name, or PROFILE_NONE with an error. NULL means ticks. */
uint32_t select_event(const struct profile *profile, const char *name, GError **error);

#endif
