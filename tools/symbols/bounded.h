/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOLS_BOUNDED_H
#define TOOLS_SYMBOLS_BOUNDED_H

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdbool.h>

typedef int demangler(const char *linkage, int options, demangle_callbackref emit, void *data);

/*
 * Appends what @run makes of @linkage to @out. Returns false, having appended nothing, if that is
 * no name of its kind, or would take over half a second or a mebibyte. Call from one thread only.
 */
bool demangle_bounded(demangler *run, const char *linkage, int options, GString *out);

#endif
