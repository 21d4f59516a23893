/* SPDX-License-Identifier: MIT */
#ifndef LIB_JIT_REQUESTS_H
#define LIB_JIT_REQUESTS_H

#include "lib/link/link.h"

/*
 * The sampler answers these too, so they are numbered from its base. Each carries one descriptor.
 */
enum {
	PERCALL_LINK_CODE_LOG = PERCALL_LINK_SAMPLE + 0x80,
	PERCALL_LINK_CODE_MAP, /* a perf map that is for percall alone, and its to delete */
};

#endif
