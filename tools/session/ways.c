// SPDX-License-Identifier: MIT
/* Every way in. The recorder is first, since probes of every kind write into its segments. */
#include "tools/session/way.h"

extern const struct way patch_way;
extern const struct way recorder_way;
extern const struct way runtime_way;
extern const struct way sample_way;

/* clang-format off */
const struct way *const ways[MAX_WAYS] = {
	&recorder_way,
	&patch_way,
	&sample_way,
	&runtime_way,
};
/* clang-format on */
