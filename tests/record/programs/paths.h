/* SPDX-License-Identifier: MIT */
/* many_paths() calls leaf() once on each of PATHS call paths. */
#ifndef TESTS_RECORD_PATHS_H
#define TESTS_RECORD_PATHS_H

#include "common.h"

#define PATHS 65536

static KEEP void leaf(void)
{
	STAY();
}

#define BRANCH(name, below)         \
	static KEEP void name(void) \
	{                           \
		below();            \
		STAY();             \
	}

/* Four ways down, in a function that is inlined into the level above. */
#define LEVEL(name, below)      \
	BRANCH(name##_a, below) \
	BRANCH(name##_b, below) \
	BRANCH(name##_c, below) \
	BRANCH(name##_d, below) \
	INLINE void name(void)  \
	{                       \
		name##_a();     \
		name##_b();     \
		name##_c();     \
		name##_d();     \
	}

LEVEL(level1, leaf)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)
LEVEL(level7, level6)
LEVEL(many_paths, level7)

#endif
