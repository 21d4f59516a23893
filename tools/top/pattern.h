/* SPDX-License-Identifier: MIT */
/* What search and filter look for: a part of a name, in any case. '|' separates choices. */
#ifndef TOOLS_TOP_PATTERN_H
#define TOOLS_TOP_PATTERN_H

#include "tools/profile/profile.h"

/* The choices in @text, for g_strfreev(); NULL if there are none. @text may be NULL. */
char **pattern_new(const char *text);

bool pattern_matches(char *const *pattern, const char *name);

/* For each function, whether it or its library matches. NULL if @pattern is. */
bool *pattern_functions(char *const *pattern, const struct profile *profile);

#endif
