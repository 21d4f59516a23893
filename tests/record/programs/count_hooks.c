// SPDX-License-Identifier: MIT
/* Hooks that only count, and print "ADDRESS CALLS" to stderr at exit, as nm spells addresses. */
#include "common.h"

#include <dlfcn.h>

#define SLOTS 65521

void __cyg_profile_func_enter(void *function, void *caller);

static struct {
	char *function;
	long calls;
} counts[SLOTS];

void __cyg_profile_func_enter(void *function, void *caller)
{
	unsigned long slot = (unsigned long)function % SLOTS;

	(void)caller;
	while (counts[slot].function && counts[slot].function != function)
		slot = (slot + 1) % SLOTS;
	counts[slot].function = function;
	counts[slot].calls++;
}

__attribute__((destructor)) static void print_counts(void)
{
	Dl_info file;

	for (int i = 0; i < SLOTS; i++)
		if (counts[i].calls && dladdr(counts[i].function, &file))
			fprintf(stderr, "%016lx %ld\n", counts[i].function - (char *)file.dli_fbase,
				counts[i].calls);
}
