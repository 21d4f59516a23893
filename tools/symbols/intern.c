// SPDX-License-Identifier: MIT
/* Enters the functions of a binary into a profile. */
#include "tools/profile/profile.h"
#include "tools/symbols/binary.h"

uint32_t binary_intern_module(struct binary *binary, struct profile *profile)
{
	return profile_module(profile, binary->path, binary->build_id ?: "");
}

static void note_stripped(struct binary *binary, struct profile *profile)
{
	if (binary_is_stripped(binary) && binary->from_memory)
		profile_note(
			profile,
			"%s was deleted or replaced, so only its exported functions have names. Root can read the others.",
			binary->path);
	else if (binary_is_stripped(binary) && binary != binary_vdso())
		profile_note(
			profile,
			"A function shown as FILE+0x1a40 is in a file that is stripped. For its name, install the debug file or set DEBUGINFOD_URLS.");
}

uint32_t binary_intern(struct binary *binary, uint64_t address, struct profile *profile)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	uint32_t module = binary_intern_module(binary, profile), known = profile->nr_functions, id;
	struct symbol_name name;
	const char *file = NULL;
	unsigned int line = 0;

	if (!symbol) {
		note_stripped(binary, profile);
		return profile_function(profile, module, offset_name(binary, address), NULL,
					address);
	}

	symbol = symbol->owner;
	name = binary_symbol_name(binary, symbol);
	id = profile_function(profile, module, name.name, name.signature, symbol->address);
	if (id < known)
		return id;
	if (!symbol->linkage && name.name == offset_name(binary, symbol->address))
		note_stripped(binary, profile);
	source_of_function(binary, symbol->address, &file, &line);
	profile->functions[id].size = symbol->size;
	profile->functions[id].file = profile_string(profile, file);
	profile->functions[id].line = line;
	return id;
}

static const struct symbol *real_copy(struct binary *binary, const struct source_frame *frame)
{
	const struct symbol *symbol;
	const char *file = NULL;
	unsigned int line = 0;
	size_t count;

	if (!binary->by_linkage) {
		binary->by_linkage = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (symbol = binary_symbols(binary, &count); count--; symbol++) {
			if (symbol->linkage)
				g_hash_table_insert(
					binary->by_linkage,
					g_strndup(symbol->linkage, clone_stem(symbol->linkage)),
					(void *)symbol);
		}
	}

	/* A static function elsewhere may have the same name. */
	symbol = g_hash_table_lookup(binary->by_linkage, frame->linkage);
	if (symbol)
		source_of_function(binary, symbol->address, &file, &line);
	return file == frame->defined_in && line == frame->defined_at ? symbol : NULL;
}

uint32_t binary_intern_inlined(struct binary *binary, const struct source_frame *frame,
			       struct profile *profile)
{
	const struct symbol *real = real_copy(binary, frame);
	uint32_t id;

	if (real)
		return binary_intern(binary, real->address, profile);
	id = profile_function(profile, binary_intern_module(binary, profile), frame->function.name,
			      frame->function.signature, 0);
	profile->functions[id].flags |= FUNCTION_INLINED;
	profile->functions[id].file = profile_string(profile, frame->defined_in);
	profile->functions[id].line = frame->defined_at;
	return id;
}
