// SPDX-License-Identifier: MIT
/* Jitdumps, and the labels in them. */
#include "tests/fuzz/code_source.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	read_code_source(bytes, size, false);
	return 0;
}
