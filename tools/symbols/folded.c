// SPDX-License-Identifier: MIT
/*
 * Names identical functions that were folded into one. In a symbol table they look just like the
 * aliases of a single function, so those are known by the habits of the people who write them.
 */
#include "tools/util/folded.h"

#include "tools/symbols/binary.h"
#include "tools/util/intern.h"

/*
 * Such as __libc_malloc, _IO_puts, the glob64 that is glob where all files are large, or the
 * f.localalias that GCC makes for calls within a file.
 */
static bool looks_like_alias(const char *linkage, const char *usual)
{
	if (g_str_has_suffix(linkage, ".localalias") || g_str_has_suffix(linkage, "$local") ||
	    fragment_stem(linkage) ||
	    (g_str_has_prefix(linkage, usual) && !strcmp(linkage + strlen(usual), "64")))
		return true;
	if (*linkage != '_' || is_mangled(linkage) || strstr(linkage, "_MOD_"))
		return false;
	return linkage[1] == '_' || g_str_has_prefix(linkage, "_IO_") ||
	       g_str_has_suffix(linkage, usual);
}

void folded_consider(struct binary *binary, const struct symbol *symbol, const char *linkage)
{
	void *key = GSIZE_TO_POINTER(symbol->address);
	GPtrArray *others;

	if (looks_like_alias(linkage, symbol->linkage))
		return;
	if (!binary->folded)
		binary->folded = g_hash_table_new(NULL, NULL);
	others = g_hash_table_lookup(binary->folded, key);
	if (!others) {
		others = g_ptr_array_new();
		g_hash_table_insert(binary->folded, key, others);
	}
	g_ptr_array_add(others, (void *)linkage);
}

/* The variants of a constructor or destructor differ only in their linker's names. */
struct symbol_name folded_name(const struct binary *binary, const struct symbol *symbol)
{
	const GPtrArray *others =
		binary->folded
			? g_hash_table_lookup(binary->folded, GSIZE_TO_POINTER(symbol->address))
			: NULL;
	struct symbol_name first = symbol_demangle(symbol->linkage);
	g_autoptr(GHashTable) seen = NULL;
	g_autoptr(GString) all = NULL;

	if (!others)
		return first;
	all = g_string_new(first.name);
	seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_add(seen, (void *)first.name);
	for (size_t i = 0; i < others->len; i++) {
		struct symbol_name other = symbol_demangle(others->pdata[i]);

		if (g_hash_table_add(seen, (void *)other.name))
			g_string_append_printf(all, FOLDED_SEPARATOR "%s", other.name);
		if (g_strcmp0(other.signature, first.signature))
			first.signature = NULL;
	}
	first.name = intern_string(all->str);
	return first;
}
