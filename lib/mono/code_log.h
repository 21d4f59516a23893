/* SPDX-License-Identifier: MIT */
/* How the Mono agent tells the tool what code there is: a ring that the tool reads from outside. */
#ifndef LIB_MONO_CODE_LOG_H
#define LIB_MONO_CODE_LOG_H

#include <stdint.h>

#define CODE_LOG_BYTES (1U << 23)

/*
 * Followed by @text_bytes of name, signature and module, each ended by a 0. A stub has an empty
 * signature, and a chunk of memory for code an empty name. Code takes the place of whatever it
 * overlaps.
 */
struct code_record {
	uint64_t start;
	uint32_t size;
	uint32_t text_bytes;
};

struct code_log {
	uint64_t written; /* bytes so far; always the end of a record */
	char ring[CODE_LOG_BYTES];
};

#endif
