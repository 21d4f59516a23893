// SPDX-License-Identifier: MIT
/* Loads each library named, and keeps them all. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!dlopen(argv[i], RTLD_NOW))
			return 1;
	}
	return 0;
}
