// SPDX-License-Identifier: MIT
/* Loads, calls and unloads each library that is named, 20 times over. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	int sum = 0;

	for (int round = 0; round < 20; round++) {
		for (int i = 1; i < argc; i++) {
			void *library = dlopen(argv[i], RTLD_NOW);
			int (*entry)(int) = library ? dlsym(library, "entry") : NULL;

			if (!entry)
				return 1;
			for (int call = 0; call < i; call++)
				sum += entry(call);
			dlclose(library);
		}
	}
	printf("%d\n", sum);
	return 0;
}
