// SPDX-License-Identifier: MIT
/* From the address of one of HotSpot's Methods to its name. */
#include "tools/runtime/hotspot.h"

#include "lib/jvm/versions.h"
#include "tools/runtime/methods.h"

/* A class can be unloaded and its memory used again, so names are read afresh this often. */
#define METHOD_TRUSTED_NS 1000000000
#define MAX_CACHED_METHODS (1 << 18)
#define SHORT_SYMBOL_BYTES 256
#define HAS_LINE_TABLE 1
#define LONG_LINE_ENTRY 0xff

struct cached_method {
	const struct runtime_method *method;
	int64_t read_ns;
};

/* UNSIGNED5: high bytes continue the number. Since JDK 20 it avoids the byte 0. */
uint32_t hotspot_unpack(const struct hotspot *vm, const uint8_t **stream)
{
	uint32_t excluded = vm->version >= 20, sum = 0;

	for (int i = 0; i < HOTSPOT_PACKED_BYTES; i++) {
		uint32_t byte = *(*stream)++;

		sum += (byte - excluded) << (6 * i);
		if (byte < 192)
			break;
	}
	return sum;
}

static uint16_t short_at(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8;
}

static char *read_symbol(const struct hotspot *vm, uint64_t symbol)
{
	uint8_t head[SHORT_SYMBOL_BYTES] = { 0 };
	g_autofree char *copy = NULL;
	const char *text = (const char *)head + vm->at.symbol_body;
	size_t length;

	/* A short read leaves zeros, which no symbol holds. */
	remote_read(&vm->remote, symbol, head, sizeof(head));
	length = short_at(head + vm->at.symbol_length);
	if (vm->at.symbol_body + length > sizeof(head)) {
		copy = remote_copy(&vm->remote, symbol + vm->at.symbol_body, length);
		text = copy;
	}
	return text && length && !memchr(text, 0, length) ? g_strndup(text, length) : NULL;
}

static char *pool_symbol(const struct hotspot *vm, uint64_t pool, uint16_t index)
{
	if (!index)
		return NULL;
	return read_symbol(vm, remote_word(&vm->remote, pool + vm->at.pool_size + 8 * index));
}

/* The line table follows the bytecodes, as pairs of differences: one byte, or an escape. */
static unsigned int first_line(const struct hotspot *vm, uint64_t address, const uint8_t *header)
{
	uint8_t table[1 + 2 * HOTSPOT_PACKED_BYTES];
	const uint8_t *stream = table + 1;

	address += vm->at.const_size + short_at(header + vm->at.const_code_size);
	if (!(header[vm->at.const_flags] & HAS_LINE_TABLE) ||
	    !remote_read(&vm->remote, address, table, sizeof(table)))
		return 0;
	if (table[0] != LONG_LINE_ENTRY)
		return table[0] & 7;
	hotspot_unpack(vm, &stream);
	return hotspot_unpack(vm, &stream) >> 1;
}

static const struct runtime_method *read_method(struct hotspot *vm, uint64_t address)
{
	const struct hotspot_layout *at = &vm->at;
	const struct remote *remote = &vm->remote;
	g_autofree char *owner = NULL, *name = NULL, *signature = NULL, *file = NULL, *full = NULL;
	uint64_t constant = remote_word(remote, address + at->method_const), pool;
	uint8_t header[HOTSPOT_SMALL_BYTES + 8] = { 0 };
	char *hidden;

	if (!remote_read(remote, constant, header, at->const_size))
		return NULL;
	memcpy(&pool, header + at->const_pool, sizeof(pool));
	signature = pool_symbol(vm, pool, short_at(header + at->const_signature));
	if (!signature || signature[0] != '(')
		return NULL;
	name = pool_symbol(vm, pool, short_at(header + at->const_name));
	owner = read_symbol(vm, remote_word(remote, remote_word(remote, pool + at->pool_holder) +
							    at->class_name));
	if (!name || !owner)
		return NULL;
	if (at->pool_source_file >= 0)
		file = pool_symbol(vm, pool, remote_number(remote, pool + at->pool_source_file, 2));

	/* The name of a hidden class, such as a lambda's, ends in an address that changes. */
	hidden = g_strrstr(owner, "+0x");
	if (hidden)
		*hidden = '\0';
	full = g_strconcat(g_strdelimit(owner, "/", '.'), ".", name, NULL);
	return method_intern(vm->method_table, &(struct runtime_method){
						       .name = full,
						       .signature = signature,
						       .module = JVM_MODULE,
						       .file = file,
						       .line = first_line(vm, constant, header),
					       });
}

const struct runtime_method *hotspot_method(struct hotspot *vm, uint64_t address)
{
	struct cached_method *cached = g_hash_table_lookup(vm->methods, GSIZE_TO_POINTER(address));
	const struct runtime_method *method;

	if (cached && vm->now_ns - cached->read_ns < METHOD_TRUSTED_NS)
		return cached->method;
	method = address % 8 ? NULL : read_method(vm, address);
	if (!method)
		return cached ? cached->method : NULL;
	if (!cached) {
		if (g_hash_table_size(vm->methods) >= MAX_CACHED_METHODS)
			g_hash_table_remove_all(vm->methods);
		cached = g_new(struct cached_method, 1);
		g_hash_table_insert(vm->methods, GSIZE_TO_POINTER(address), cached);
	}
	*cached = (struct cached_method){ .method = method, .read_ns = vm->now_ns };
	return method;
}
