// SPDX-License-Identifier: MIT
/* Perf maps, and the labels in them. */
#include "tests/fuzz/code_source.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	read_code_source(bytes, size, true);
	return 0;
}
