/* SPDX-License-Identifier: MIT */
/* Names from a profile, made fit for a terminal. */
#ifndef TOOLS_VIEW_NAME_H
#define TOOLS_VIEW_NAME_H

#include <glib.h>

/*
 * A new copy of @name with no control characters, in the locale's character set (UTF-8, else
 * ASCII), in at most @width cells; 0 means any width. What goes first is parameters, then template
 * arguments, then outer scopes, so that the function's own name stays.
 */
char *name_fit(const char *name, int width);

/* The same for text that is no function's name: it just loses its end. */
char *name_cut(const char *text, int width);

/* The cells that a result of name_fit() takes. */
int name_width(const char *text);

/* A new copy of @name without parameters, template arguments or return type: "ns::Map::get". */
char *name_plain(const char *name);

#endif
