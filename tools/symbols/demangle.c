// SPDX-License-Identifier: MIT
/* Turns linker names into the names that people wrote. */
#include <stdlib.h>

#include "tools/symbols/binary.h"
#include "tools/symbols/bounded.h"
#include "tools/util/intern.h"

/* What is left of the first @length bytes of @linkage without any ".123" at their end. */
static size_t without_numbers(const char *linkage, size_t length)
{
	for (size_t at = length; at--;) {
		if (linkage[at] == '.' && at + 1 < length)
			length = at;
		else if (!g_ascii_isdigit(linkage[at]))
			break;
	}
	return length;
}

/*
 * GCC and LLVM move unlikely blocks to foo.cold, and BOLT has foo.warm as well. LLVM's basic block
 * sections are foo.__part.1, and foo.eh for the landing pads. A part may be split again.
 */
size_t fragment_stem(const char *linkage)
{
	static const char *const kinds[] = { ".cold", ".warm", ".__part", ".eh" };
	size_t stem = 0, end = without_numbers(linkage, strlen(linkage));

	for (size_t i = 0; i < G_N_ELEMENTS(kinds);) {
		size_t length = strlen(kinds[i]);

		if (end > length && !memcmp(linkage + end - length, kinds[i], length)) {
			stem = end - length;
			end = without_numbers(linkage, stem);
			i = 0;
		} else {
			i++;
		}
	}
	return stem;
}

/*
 * Where the endings start that compilers give to copies of a whole function, as in foo.isra.0. A
 * foo.part.0 holds only some of foo's calls, so it keeps that much of its name.
 */
size_t clone_stem(const char *linkage)
{
	static const char *const kinds[] = { ".isra.", ".constprop.", ".lto_priv.",
					     ".llvm.", ".__uniq.",    ".specialized." };
	/* Go's functions that take arguments on the stack, and those of -fsanitize=cfi. */
	static const char *const endings[] = { ".abi0", ".cfi", ".cfi_jt" };
	size_t length = strlen(linkage);

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const char *ending = strstr(linkage, kinds[i]);

		if (ending && ending > linkage && g_ascii_isdigit(ending[strlen(kinds[i])]))
			length = MIN(length, (size_t)(ending - linkage));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		size_t size = strlen(endings[i]);

		if (length > size && !strncmp(linkage + length - size, endings[i], size))
			length -= size;
	}
	return length;
}

bool is_mangled(const char *linkage)
{
	return g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R");
}

static bool demangle_cxx(const char *linkage, GString *name, GString *signature)
{
	const int options = DMGL_ANSI | DMGL_RET_DROP;

	if (!demangle_bounded(cplus_demangle_v3_callback, linkage, options, name))
		return false;
	/* The parameters alone may be too much, and the name is what matters. */
	if (!demangle_bounded(cplus_demangle_v3_callback, linkage, options | DMGL_PARAMS,
			      signature))
		g_string_assign(signature, "(...)");
	if (g_str_has_prefix(signature->str, name->str))
		g_string_erase(signature, 0, name->len);
	g_string_replace(name, "[abi:cxx11]", "", 0);
	return true;
}

/* gfortran calls procedure p of module m "__m_MOD_p". */
static bool demangle_fortran(const char *linkage, GString *name)
{
	const char *separator = strstr(linkage, "_MOD_");

	if (!g_str_has_prefix(linkage, "__") || !separator || separator < linkage + 3 ||
	    !g_ascii_islower(linkage[2]))
		return false;
	g_string_printf(name, "%.*s::%s", (int)(separator - linkage - 2), linkage + 2,
			separator + strlen("_MOD_"));
	return true;
}

static void demangle(const char *linkage, GString *name, GString *signature)
{
	/* Rust's legacy names are valid C++ too, so it goes first. */
	if (demangle_bounded(rust_demangle_callback, linkage, 0, name) ||
	    demangle_cxx(linkage, name, signature))
		return;
	if (!demangle_fortran(linkage, name))
		g_string_assign(name, linkage);
}

struct symbol_name symbol_demangle(const char *linkage)
{
	g_autoptr(GString) name = g_string_new(NULL);
	g_autoptr(GString) signature = g_string_new(NULL);
	size_t length = clone_stem(linkage);
	const char *kept = strstr(linkage, ".part.") ?: g_strrstr(linkage, "@plt");
	size_t kept_at = kept ? MIN((size_t)(kept - linkage), length) : length;
	g_autofree char *stem = g_strndup(linkage, kept_at);

	demangle(stem, name, signature);
	g_string_append_len(name, linkage + kept_at, length - kept_at);
	if (linkage[length])
		g_string_append_printf(signature, "%s[clone %s]", signature->len ? " " : "",
				       linkage + length);
	return (struct symbol_name){
		.name = intern_string(name->str),
		.signature = signature->len ? intern_string(signature->str) : NULL,
	};
}
