/* SPDX-License-Identifier: MIT */
/* A segment is mostly zeros, so the live reader's fuzzer takes it as a list of pieces. */
#ifndef TESTS_FUZZ_PIECE_H
#define TESTS_FUZZ_PIECE_H

#include <stdint.h>

#define PIECE_BYTES 32

struct piece {
	uint32_t number;
	uint8_t bytes[PIECE_BYTES];
};

#endif
