// SPDX-License-Identifier: MIT
/* Stands in for libFuzzer: gives a fuzzer each file named. */
#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *bytes = NULL;
		size_t size;

		if (!g_file_get_contents(argv[i], &bytes, &size, NULL))
			return 1;
		LLVMFuzzerTestOneInput((uint8_t *)bytes, size);
	}
	return 0;
}
