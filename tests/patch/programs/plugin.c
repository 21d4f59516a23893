// SPDX-License-Identifier: MIT
/* A library whose functions are named after NAME. With NEXT, it loads that library by its name. */
#include <dlfcn.h>
#include <stddef.h>

#define JOIN(a, b) a##b
#define NAMED(name, role) JOIN(name, role)

int NAMED(NAME, _work)(int x), run(int times);
void *NAMED(NAME, _load)(void);

static volatile int total;

__attribute__((noinline)) int NAMED(NAME, _work)(int x)
{
	return total += x;
}

static __attribute__((constructor)) void NAMED(NAME, _start)(void)
{
	NAMED(NAME, _work)(1);
}

#ifdef NEXT
static void *volatile handle;

void *NAMED(NAME, _load)(void)
{
	return handle = dlopen(NEXT, RTLD_NOW);
}
#endif

int run(int times)
{
	while (times--)
		NAMED(NAME, _work)(times);
#ifdef NEXT
	return ((int (*)(int))dlsym(NAMED(NAME, _load)(), "run"))(7);
#else
	return total;
#endif
}
