// SPDX-License-Identifier: MIT
#include "tools/runtime/remote.h"

#include "tools/symbols/symbols.h"
#include "tools/util/memory.h"

#define MAX_COPY_BYTES (16 << 20)
#define MAX_LITERAL_BYTES 256

bool remote_read(const struct remote *remote, uint64_t address, void *to, size_t size)
{
	return memory_read(remote->memory, address, to, size);
}

void *remote_copy(const struct remote *remote, uint64_t address, int64_t size)
{
	g_autofree void *copy = size > 0 && size <= MAX_COPY_BYTES ? g_malloc(size) : NULL;

	return copy && remote_read(remote, address, copy, size) ? g_steal_pointer(&copy) : NULL;
}

uint64_t remote_number(const struct remote *remote, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return remote_read(remote, address, &number, size) ? number : 0;
}

uint64_t remote_symbol(const struct remote *remote, const char *name)
{
	uint64_t address = binary_lookup(remote->binary, name);

	return address ? address + remote->bias : 0;
}

const char *remote_literal(const struct remote *remote, uint64_t address)
{
	const uint8_t *text =
		binary_bytes(remote->binary, address - remote->bias, MAX_LITERAL_BYTES);

	return text && memchr(text, 0, MAX_LITERAL_BYTES) ? (const char *)text : NULL;
}
