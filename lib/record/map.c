// SPDX-License-Identifier: MIT
/* A thread's private hash table, for the look-ups that only a new path needs. */
#include "lib/record/memory.h"
#include "lib/record/process.h"

#define FIRST_ROOM 128

static struct record_map_entry *entry_for(const struct record_map *map, uintptr_t first,
					  uintptr_t second)
{
	uint32_t at = ((first * 0x9e3779b97f4a7c15 + second) * 0xd6e8feb86659fd93) >> 32;

	for (;; at++) {
		struct record_map_entry *entry = &map->entries[at & (map->room - 1)];

		if (!entry->value || (entry->first == first && entry->second == second))
			return entry;
	}
}

uintptr_t percall_map_find(const struct record_map *map, uintptr_t first, uintptr_t second)
{
	return map->room ? entry_for(map, first, second)->value : 0;
}

/* Shielded: a signal handler that leaves by longjmp must not find the table half moved. */
static void grow(void *context)
{
	struct record_map *map = context;
	struct record_map larger = { .room = map->room ? map->room * 4 : FIRST_ROOM,
				     .count = map->count };

	larger.entries = percall_memory_map(larger.room * sizeof(*larger.entries));
	if (!larger.entries)
		return;
	for (uint32_t i = 0; i < map->room; i++) {
		const struct record_map_entry *entry = &map->entries[i];

		if (entry->value)
			*entry_for(&larger, entry->first, entry->second) = *entry;
	}
	percall_map_clear(map);
	*map = larger;
}

bool percall_map_put(struct record_map *map, uintptr_t first, uintptr_t second, uintptr_t value)
{
	struct record_map_entry *entry;

	if (map->count >= map->room / 4 * 3)
		percall_shield(grow, map);
	if (map->count >= map->room / 4 * 3)
		return false;
	entry = entry_for(map, first, second);
	map->count += !entry->value;
	entry->first = first;
	entry->second = second;
	percall_barrier();
	entry->value = value;
	return true;
}

void percall_map_clear(struct record_map *map)
{
	percall_memory_unmap(map->entries, map->room * sizeof(*map->entries));
	*map = (struct record_map){};
}
