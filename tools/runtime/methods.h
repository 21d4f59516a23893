/* SPDX-License-Identifier: MIT */
/* One struct runtime_method for each distinct method, however often it is compiled or loaded. */
#ifndef TOOLS_RUNTIME_METHODS_H
#define TOOLS_RUNTIME_METHODS_H

#include "tools/runtime/walker.h"

/* Free it with g_hash_table_unref(). */
GHashTable *method_table_new(void);

/* The table's own copy of @method, whose strings stay the caller's. */
const struct runtime_method *method_intern(GHashTable *table, const struct runtime_method *method);

/* Adds @method, if there is one, as the outermost so far. */
void methods_add(struct runtime_methods *methods, const struct runtime_method *method);

#endif
