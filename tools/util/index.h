/* SPDX-License-Identifier: MIT */
/*
 * Finds entries of an array by their contents. Unlike a GHashTable it holds positions, so the array
 * may move, and the comparison is inlined, which counts for a million call paths.
 */
#ifndef TOOLS_UTIL_INDEX_H
#define TOOLS_UTIL_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#define INDEX_NONE UINT32_MAX

/* All zeros is an empty index. */
struct index {
	struct index_slot {
		uint32_t hash;
		uint32_t position; /* plus 1, so that 0 marks a free slot */
	} *slots;
	uint32_t size; /* a power of two */
	uint32_t count;
};

static inline uint32_t index_hash(uint64_t a, uint64_t b)
{
	uint64_t mixed = (a * 0x9e3779b97f4a7c15) ^ (b * 0xc2b2ae3d27d4eb4f);

	return ((mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93) >> 32;
}

/* The position for which @matches(@array, position, @key) holds, or INDEX_NONE. */
static inline __attribute__((always_inline)) uint32_t
index_find(const struct index *index, uint32_t hash,
	   bool (*matches)(const void *array, uint32_t position, const void *key),
	   const void *array, const void *key)
{
	if (!index->size)
		return INDEX_NONE;
	for (uint32_t at = hash;; at++) {
		const struct index_slot *slot = &index->slots[at & (index->size - 1)];

		if (!slot->position)
			return INDEX_NONE;
		if (slot->hash == hash && matches(array, slot->position - 1, key))
			return slot->position - 1;
	}
}

/* Enters the array's next position, which is index->count. */
void index_append(struct index *index, uint32_t hash);
void index_clear(struct index *index);

#endif
