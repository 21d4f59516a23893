/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_SELF_H
#define TOOLS_UTIL_SELF_H

#include <glib.h>

/* The absolute path of one of percall's own libraries or agents, built in place or installed. */
char *self_file(const char *name, GError **error);

#endif
