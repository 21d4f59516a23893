/* SPDX-License-Identifier: MIT */
/* What the sources keep for a thread. Private to this folder. */
#ifndef LIB_COUNTER_STATE_H
#define LIB_COUNTER_STATE_H

#include <stdint.h>

struct percall_source_state {
	uint64_t words[100];
};

#endif
