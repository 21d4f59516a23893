// SPDX-License-Identifier: MIT
/* From the addresses and sites in a segment to the functions of a profile. */
#include "tools/live/internal.h"
#include "tools/symbols/maps.h"
#include "tools/util/filter.h"

#include <inttypes.h>
#include <percall/scope.h>

static char *copy_string(const struct live *live, size_t offset)
{
	if (offset < SEGMENT_HEADER_BYTES || offset >= live->used)
		return NULL;
	return g_strndup(
		live->base + offset,
		strnlen(live->base + offset, MIN(live->used - offset, SEGMENT_BLOCK_BYTES)));
}

static const char *keep_string(struct live *live, uint32_t offset)
{
	g_autofree char *text = copy_string(live, offset);

	return text ? g_string_chunk_insert_const(live->strings, text) : NULL;
}

void live_module_free(struct live_module *module)
{
	g_free(module->path);
	g_free(module->build_id);
	g_free(module);
}

static bool is_same_build(const struct live_module *module, const struct binary *binary)
{
	return binary &&
	       (!*module->build_id || !g_strcmp0(binary_build_id(binary), module->build_id));
}

static struct binary *open_module(const struct live *live, const struct live_module *module,
				  const struct segment_module *shared)
{
	struct binary *binary = binary_open_in(live->pid, module->path, 0, NULL);
	struct maps maps = {};

	if (is_same_build(module, binary))
		return binary;
	/* The file has been replaced or moved. The kernel may still have the one that is running.
	 */
	binary = NULL;
	maps_read(&maps, live->pid);
	for (size_t i = 0; i < maps.count; i++)
		if (maps.mappings[i].start >= shared->start &&
		    maps.mappings[i].start < shared->end &&
		    is_same_build(module, maps.mappings[i].binary))
			binary = maps.mappings[i].binary;
	maps_clear(&maps);
	return binary;
}

const struct live_module *live_module(struct live *live, uint32_t offset)
{
	const struct segment_module *shared = LIVE_AT(live, struct segment_module, offset);
	struct live_module *module = g_hash_table_lookup(live->modules, GUINT_TO_POINTER(offset));
	g_autofree char *path = NULL;
	GString *hex;

	if (module || !shared || g_hash_table_size(live->modules) >= SEGMENT_MAX_MODULES)
		return module;
	hex = g_string_new(NULL);
	for (size_t i = 0; i < sizeof(shared->build_id) && i < shared->build_id_bytes; i++)
		g_string_append_printf(hex, "%02x", shared->build_id[i]);
	path = copy_string(live, offset + sizeof(*shared));

	module = g_new(struct live_module, 1);
	module->path = g_canonicalize_filename(path ?: "", "/");
	module->build_id = g_string_free(hex, false);
	module->bias = shared->bias;
	module->binary = open_module(live, module, shared);
	g_hash_table_insert(live->modules, GUINT_TO_POINTER(offset), module);
	return module;
}

void live_modules_update(struct live *live)
{
	uint32_t count = READ_ONCE(live->header->nr_modules), used = READ_ONCE(live->header->used);

	live->used = MAX(live->used, MIN(used, live->size));
	for (; live->nr_modules < MIN(count, SEGMENT_MAX_MODULES); live->nr_modules++)
		live_module(live, live->header->modules[live->nr_modules]);
}

/* The parenthesis that opens the parameters in what __PRETTY_FUNCTION__ gives, or NULL. */
static const char *find_parameters(const char *text)
{
	const char *with = strstr(text, " [with ") ?: strstr(text, ") [") ?: text + strlen(text);
	const char *at = memrchr(text, ')', with - text + (*with == ')'));

	for (int depth = 0; at && at > text; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return NULL;
}

/* Splits "static int ns::Map<K>::get(K) const" into the name and what follows it. */
static void split_prototype(struct live *live, struct live_function *function)
{
	const char *text = function->name, *parameters = find_parameters(text), *start;
	g_autofree char *name = NULL;

	if (!parameters || g_str_has_suffix(text, ">"))
		return;
	start = g_strrstr_len(text, parameters - text, "operator") ?: parameters;
	for (int depth = 0; start > text && (depth || !strchr(" *&", start[-1])); start--)
		depth += !!strchr(">)}", start[-1]) - !!strchr("<({", start[-1]);
	name = g_strndup(start, parameters - start);
	function->signature = g_string_chunk_insert_const(live->strings, parameters);
	function->name = g_string_chunk_insert_const(live->strings, name);
}

static void name_site(struct live *live, struct live_function *function,
		      const struct segment_function *shared)
{
	function->name = keep_string(live, shared->name) ?: "[unnamed]";
	function->signature = keep_string(live, shared->signature);
	function->module_name = keep_string(live, shared->module_name);
	function->file = keep_string(live, shared->file);
	function->line = shared->line;
	function->whole = shared->site_flags & PERCALL_SITE_FUNCTION;
	if (function->whole)
		split_prototype(live, function);
}

/* Returns the name that the linker has for it, if any. */
static const char *name_code(struct live *live, struct live_function *function)
{
	const struct live_module *module = function->module;
	uint64_t address = function->address - (module ? module->bias : 0);
	const struct symbol *symbol =
		module && module->binary ? binary_symbol_at(module->binary, address) : NULL;
	g_autofree char *file = g_path_get_basename(module ? module->path : "[unknown]");
	g_autofree char *place = NULL;

	if (symbol) {
		function->name = binary_symbol_name(module->binary, symbol).name;
		return symbol->linkage;
	}
	place = g_strdup_printf("%s+%#" PRIx64, file, address);
	function->name = g_string_chunk_insert(live->strings, place);
	return NULL;
}

static const char *module_path(const struct live_function *function)
{
	return function->module_name ?: function->module ? function->module->path : "";
}

struct live_function *live_function(struct live *live, uint32_t offset)
{
	const struct segment_function *shared = LIVE_AT(live, struct segment_function, offset);
	uint64_t key = shared->key;
	uint32_t module = shared->module;
	g_autofree char *id = g_strdup_printf("%x %" PRIx64, module, key);
	struct live_function *function = g_hash_table_lookup(live->functions_by_key, id);
	const char *linkage = NULL;

	if (function)
		return function;
	function = g_new0(struct live_function, 1);
	function->index = PROFILE_NONE;
	function->key = key;
	function->module = live_module(live, module);
	if (shared->name) {
		name_site(live, function, shared);
	} else {
		function->address = key;
		linkage = name_code(live, function);
	}
	function->hidden =
		live->filter && !filter_is_empty(live->filter) && *function->name != '[' &&
		!filter_wants(live->filter, module_path(function), function->name, linkage);
	g_hash_table_insert(live->functions_by_key, g_steal_pointer(&id), function);
	g_ptr_array_add(live->functions, function);
	return function;
}

static uint32_t intern_named(const struct live_function *function, struct profile *profile)
{
	const struct live_module *in = function->module_name ? NULL : function->module;
	uint32_t module = in && in->binary ? binary_intern_module(in->binary, profile)
					   : profile_module(profile, module_path(function),
							    in ? in->build_id : NULL);
	uint32_t index = profile_function(profile, module, function->name, function->signature, 0);
	const char *file = profile->functions[index].file;

	/* Static functions of one name in two files are not the same. */
	if (function->whole && function->file && *file && strcmp(file, function->file) != 0 &&
	    profile->functions[index].line != function->line) {
		g_autofree char *signature =
			g_strdup_printf("%s [%s]", function->signature ?: "", function->file);

		index = profile_function(profile, module, function->name, g_strchug(signature), 0);
	}
	if (function->file && !*profile->functions[index].file) {
		profile->functions[index].file = profile_string(profile, function->file);
		profile->functions[index].line = function->line;
	}
	if (in && !in->binary && function->address)
		profile_note(
			profile,
			"%s is gone or has changed since it was loaded, so its functions have no names.",
			in->path);
	return index;
}

uint32_t live_function_index(struct live_function *function, struct profile *profile)
{
	const struct live_module *module = function->module;

	if (function->index != PROFILE_NONE)
		return function->index;
	if (!function->name)
		function->index = profile_synthetic(profile, "[outside probes]");
	else if (function->address && module && module->binary)
		function->index =
			binary_intern(module->binary, function->address - module->bias, profile);
	else
		function->index = intern_named(function, profile);
	return function->index;
}
