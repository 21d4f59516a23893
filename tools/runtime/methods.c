// SPDX-License-Identifier: MIT
#include "tools/runtime/methods.h"

#include <string.h>

static guint method_hash(const void *key)
{
	const struct runtime_method *method = key;

	return g_str_hash(method->name);
}

static gboolean method_equal(const void *left, const void *right)
{
	const struct runtime_method *a = left, *b = right;

	return !strcmp(a->name, b->name) && !g_strcmp0(a->signature, b->signature) &&
	       !strcmp(a->module, b->module);
}

static void method_free(void *key)
{
	struct runtime_method *method = key;

	g_free((char *)method->name);
	g_free((char *)method->signature);
	g_free((char *)method->module);
	g_free((char *)method->file);
	g_free(method);
}

GHashTable *method_table_new(void)
{
	return g_hash_table_new_full(method_hash, method_equal, method_free, NULL);
}

const struct runtime_method *method_intern(GHashTable *table, const struct runtime_method *method)
{
	struct runtime_method *own = g_hash_table_lookup(table, method);

	if (own)
		return own;
	own = g_new(struct runtime_method, 1);
	*own = (struct runtime_method){
		.name = g_strdup(method->name),
		.signature = g_strdup(method->signature),
		.module = g_strdup(method->module),
		.file = g_strdup(method->file),
		.line = method->line,
	};
	g_hash_table_add(table, own);
	return own;
}

void methods_add(struct runtime_methods *methods, const struct runtime_method *method)
{
	if (method && methods->count < RUNTIME_MAX_METHODS)
		methods->at[methods->count++] = method;
}
