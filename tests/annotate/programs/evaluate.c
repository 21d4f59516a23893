// SPDX-License-Identifier: MIT
/* evaluate FILE: runs a short script in Duktape. */
#include <duktape.h>

int main(int argc, char **argv)
{
	static char script[1 << 16];
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;

	return !file || !fread(script, 1, sizeof(script) - 1, file) ||
	       duk_peval_string(duk_create_heap_default(), script);
}
