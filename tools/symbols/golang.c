// SPDX-License-Identifier: MIT
/*
 * The function table of Go 1.18 and later, which stripping leaves: pcHeader in runtime/symtab.go.
 */
#include "tools/symbols/binary.h"

#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

/* Offsets count from the start of the table. */
struct go_header {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, values, functions;
};

/* The start of runtime._func. */
struct go_function {
	uint32_t entry, name, arguments, defer_return, sp_values;
};

static bool fetch(const struct go_table *table, uint64_t offset, void *out, size_t size)
{
	if (offset > table->size || size > table->size - offset)
		return false;
	memcpy(out, table->bytes + offset, size);
	return true;
}

void go_table_find(struct binary *binary)
{
	struct go_table table = {};
	struct go_header header;
	GElf_Shdr section;

	if (!binary_section(binary, ".gopclntab", &section) &&
	    !binary_section(binary, ".data.rel.ro.gopclntab", &section))
		return;
	table.bytes = binary_bytes(binary, section.sh_addr, section.sh_size);
	table.size = section.sh_size;
	if (!table.bytes || !fetch(&table, 0, &header, sizeof(header)) ||
	    header.pointer_size != 8 || (header.magic != GO_1_18 && header.magic != GO_1_20) ||
	    header.function_count > table.size / 8 || !binary_section(binary, ".text", &section))
		return;
	table.text = header.text ?: section.sh_addr;
	table.count = header.function_count;
	table.names = header.names;
	table.values = header.values;
	table.functions = header.functions;
	table.instruction_size = header.instruction_size;
	binary->go = table;
}

static bool function_at(const struct go_table *table, size_t index, struct go_function *function,
			uint32_t *end)
{
	uint32_t entry[3]; /* start, offset of the description, start of the next */

	if (!fetch(table, table->functions + index * 8, entry, sizeof(entry)) ||
	    entry[2] <= entry[0])
		return false;
	*end = entry[2];
	return fetch(table, table->functions + entry[1], function, sizeof(*function)) &&
	       function->entry == entry[0];
}

void go_symbols(const struct binary *binary, GArray *symbols)
{
	const struct go_table *table = &binary->go;
	struct go_function function;
	uint32_t end;

	for (size_t i = 0; i < table->count && function_at(table, i, &function, &end); i++) {
		uint64_t name = table->names + function.name;
		struct symbol symbol = { .address = table->text + function.entry,
					 .size = end - function.entry };

		if (name >= table->size)
			continue;
		symbol.linkage = g_string_chunk_insert_len(
			binary->strings, (const char *)table->bytes + name,
			strnlen((const char *)table->bytes + name, table->size - name));
		g_array_append_val(symbols, symbol);
	}
}

static bool read_varint(const struct go_table *table, uint64_t *offset, uint32_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 32 && *offset < table->size; shift += 7) {
		uint8_t byte = table->bytes[(*offset)++];

		*value |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

bool binary_go_frame_size(const struct binary *binary, uint64_t address, uint32_t *size)
{
	const struct go_table *table = &binary->go;
	uint64_t target = address - table->text, offset, pc;
	size_t low = 0, high = table->count;
	struct go_function function;
	uint32_t end, change, length;

	for (;;) {
		size_t middle = low + (high - low) / 2;

		if (low == high || !function_at(table, middle, &function, &end))
			return false;
		if (target < function.entry)
			high = middle;
		else if (target >= end)
			low = middle + 1;
		else
			break;
	}

	/*
	 * Pairs of a change in value, zigzag coded, and the number of instructions that it lasts.
	 */
	*size = -1;
	offset = table->values + function.sp_values;
	for (pc = function.entry; pc <= target; pc += (uint64_t)length * table->instruction_size) {
		if (!function.sp_values || !read_varint(table, &offset, &change) || !change ||
		    !read_varint(table, &offset, &length))
			return false;
		*size += change & 1 ? ~(change >> 1) : change >> 1;
	}
	return true;
}
