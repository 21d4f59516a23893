/* SPDX-License-Identifier: MIT */
/* Strings that last as long as the tool. */
#ifndef TOOLS_UTIL_INTERN_H
#define TOOLS_UTIL_INTERN_H

/*
 * The one copy of @text, or NULL for NULL. Use it in place of g_intern_string(), which leaks its
 * whole index at every 2,048th string: 2 GB for a million names.
 */
const char *intern_string(const char *text);

#endif
