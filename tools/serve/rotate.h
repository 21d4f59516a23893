/* SPDX-License-Identifier: MIT */
/* A folder of profiles, one for each interval, that stays within a size. */
#ifndef TOOLS_SERVE_ROTATE_H
#define TOOLS_SERVE_ROTATE_H

#include "tools/profile/profile.h"

struct rotation {
	const char *folder;
	uint64_t cap_bytes;
	struct profile *saved; /* the snapshot that the last file ended with */
};

/* Makes the folder if need be, and checks that it can be written. */
bool rotation_prepare(const struct rotation *rotation, GError **error);

/*
 * Saves what is new in @snapshot, which it takes, and deletes the oldest profiles to stay within
 * the cap. After a failure the next file covers this interval too.
 */
bool rotation_save(struct rotation *rotation, struct profile *snapshot, GError **error);

#endif
