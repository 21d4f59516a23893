// SPDX-License-Identifier: MIT
/* Open addressing with linear probing, at most half full. */
#include "tools/util/index.h"
#include "tools/util/heap.h"

#include <glib.h>

static void place(struct index *index, struct index_slot slot)
{
	uint32_t at = slot.hash;

	while (index->slots[at & (index->size - 1)].position)
		at++;
	index->slots[at & (index->size - 1)] = slot;
}

static void reserve(struct index *index, uint32_t count)
{
	struct index old = *index;

	if (count <= old.size / 2)
		return;
	index->size = 2U << g_bit_storage(MAX(count, 16) - 1);
	index->slots = heap_use_huge_pages(g_new0(struct index_slot, index->size),
					   index->size * sizeof(*index->slots));
	for (uint32_t i = 0; i < old.size; i++)
		if (old.slots[i].position)
			place(index, old.slots[i]);
	g_free(old.slots);
}

void index_append(struct index *index, uint32_t hash)
{
	reserve(index, ++index->count);
	place(index, (struct index_slot){ .hash = hash, .position = index->count });
}

void index_clear(struct index *index)
{
	g_free(index->slots);
	*index = (struct index){};
}
