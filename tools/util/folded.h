/* SPDX-License-Identifier: MIT */
/*
 * Linkers and compilers fold functions with identical code into one. Nothing tells which of them
 * was meant, so that one has all their names: "audit_log | sum_prices".
 */
#ifndef TOOLS_UTIL_FOLDED_H
#define TOOLS_UTIL_FOLDED_H

#include <glib.h>
#include <string.h>

#define FOLDED_SEPARATOR " | "

/* The names that @name is made of, for the caller to free; or NULL if it is only one. */
static inline char **folded_names(const char *name)
{
	return name && strstr(name, FOLDED_SEPARATOR) ? g_strsplit(name, FOLDED_SEPARATOR, 0)
						      : NULL;
}

#endif
