// SPDX-License-Identifier: MIT
#include "tools/unwind/space.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/jit/v8.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#define IN_VAIN_SIZE 8191

static void announce(struct space *space, const struct mapping *mapping)
{
	if (!mapping->binary) {
		jit_mapped(space->jit, mapping->path);
		return;
	}
	runtime_walker_mapped(space->walker, mapping->path, mapping->start, mapping->end,
			      mapping->offset);
	if (!space->runs_v8 && g_str_has_prefix(binary_name(mapping->binary), "libnode"))
		space->runs_v8 = -1;
}

void space_init(struct space *space, pid_t pid, const struct space *parent)
{
	*space = (struct space){
		.pid = pid,
		.maps.names_only = true,
		.jit = jit_new(pid, parent ? parent->jit : NULL),
		.walker = runtime_walker_new(pid),
		.methods = g_hash_table_new(NULL, NULL),
		.memory = -1,
		.runs_v8 = -1,
	};
	if (parent)
		maps_copy(&space->maps, &parent->maps);
	for (size_t i = 0; i < space->maps.count; i++) {
		if (space->maps.mappings[i].binary)
			announce(space, &space->maps.mappings[i]);
	}
}

void space_clear(struct space *space)
{
	if (space->memory >= 0)
		close(space->memory);
	g_free(space->in_vain);
	maps_clear(&space->maps);
	jit_release(space->jit);
	runtime_walker_free(space->walker);
	g_hash_table_unref(space->methods);
}

void space_map(struct space *space, const struct mapping *mapping)
{
	const struct mapping *added;

	maps_add(&space->maps, space->pid, mapping);
	added = maps_find(&space->maps, mapping->start);
	if (added)
		announce(space, added);
}

void space_refresh(struct space *space)
{
	struct maps before = {};

	maps_copy(&before, &space->maps);
	maps_read(&space->maps, space->pid);
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *now = &space->maps.mappings[i];
		const struct mapping *old = maps_find(&before, now->start);

		if (!old || old->path != now->path || old->bias != now->bias)
			announce(space, now);
	}
	maps_clear(&before);
}

bool space_has_code(const struct space *space, uint64_t address)
{
	return maps_find(&space->maps, address) || jit_find(space->jit, address);
}

bool space_read_code(const struct space *space, uint64_t address, void *bytes, size_t size)
{
	const struct mapping *mapping = maps_find(&space->maps, address);
	const uint8_t *code;

	if (!mapping || !mapping->binary)
		return task_read(space->pid, address, bytes, size) == size;
	code = binary_bytes(mapping->binary, address - mapping->bias, size);
	if (code)
		memcpy(bytes, code, size);
	return code;
}

bool space_runs_v8(struct space *space)
{
	if (space->runs_v8 < 0) {
		space->runs_v8 = 0;
		for (size_t i = 0; i < space->maps.count && !space->runs_v8; i++) {
			struct binary *binary = space->maps.mappings[i].binary;

			space->runs_v8 = binary && binary_lookup(binary, V8_SET_FLAGS);
		}
	}
	return space->runs_v8;
}

int space_memory(struct space *space)
{
	if (space->memory < 0)
		space->memory = proc_open(space->pid, "mem", O_RDONLY);
	return space->memory;
}

uint64_t *space_in_vain(struct space *space, uint64_t pc)
{
	if (!space->in_vain)
		space->in_vain = g_new0(uint64_t, IN_VAIN_SIZE);
	return &space->in_vain[pc % IN_VAIN_SIZE];
}
