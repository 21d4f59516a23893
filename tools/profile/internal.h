/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. */
#ifndef TOOLS_PROFILE_INTERNAL_H
#define TOOLS_PROFILE_INTERNAL_H

#include "tools/profile/profile.h"
#include "tools/util/heap.h"

/* An array's room is its length rounded up to a power of two, so none needs to be kept. */
static inline void *array_extend(void *array, uint32_t count, size_t size)
{
	size_t room = count ? 2 * (size_t)count : 1;

	if (!(count & (count - 1)))
		array = heap_use_huge_pages(g_realloc_n(array, room, size), room * size);
	memset((char *)array + count * size, 0, size);
	return array;
}

/* Adds a zeroed entry to the array @name of @profile, and points to it. */
#define PROFILE_APPEND(profile, name)                                                         \
	({                                                                                    \
		struct profile *owner_ = (profile);                                           \
		owner_->name =                                                                \
			array_extend(owner_->name, owner_->nr_##name, sizeof(*owner_->name)); \
		&owner_->name[owner_->nr_##name++];                                           \
	})

/* Adds a zeroed path with its costs. */
static inline struct profile_path *profile_append_path(struct profile *profile)
{
	profile->costs = array_extend(profile->costs, profile->nr_paths,
				      profile->nr_events * sizeof(*profile->costs));
	return PROFILE_APPEND(profile, paths);
}

/* The entry with the same identity as @key, or PROFILE_NONE. */
uint32_t profile_find_process(const struct profile *profile, const struct profile_process *key);
uint32_t profile_find_thread(const struct profile *profile, const struct profile_thread *key);
uint32_t profile_find_path(const struct profile *profile, const struct profile_path *key);
uint32_t profile_find_pc(const struct profile *profile, const struct profile_pc *key);

uint32_t profile_keyed_thread(struct profile *profile, uint32_t process, uint64_t key, int32_t tid,
			      const char *name);

#endif
