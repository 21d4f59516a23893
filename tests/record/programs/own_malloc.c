// SPDX-License-Identifier: MIT
/* Has its own allocator under a plain mutex, which is the first probed call of a new thread. */
#include "common.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char heap[1 << 24] __attribute__((aligned(16)));
static size_t used;
static long mallocs;

static KEEP void *take(size_t size)
{
	size_t *block = (size_t *)(heap + used);

	used += (size + 31) & -16UL;
	*block = size;
	return block + 2;
}

KEEP void *malloc(size_t size)
{
	void *block;

	pthread_mutex_lock(&lock);
	mallocs++;
	block = take(size);
	pthread_mutex_unlock(&lock);
	return block;
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
	void *block = malloc(size);
	size_t had = old ? ((size_t *)old)[-2] : 0;

	return had ? memcpy(block, old, had < size ? had : size) : block;
}

void free(void *block)
{
	(void)block;
}

int main(void)
{
	long before;

	for (int i = 0; i < 10; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, (void *(*)(void *))(void *)malloc, (void *)100);
		pthread_join(thread, NULL);
	}
	puts("mallocs:");
	before = mallocs;
	printf("%ld\n", before);
	return 0;
}
