// SPDX-License-Identifier: MIT
/* threads COUNT AT_ONCE: runs so many short threads, so many at a time. */
#include "common.h"

#include <pthread.h>

static pthread_barrier_t barrier;
static pthread_key_t key;

static KEEP void work(void)
{
	STAY();
}

static KEEP void destructor(void *value)
{
	(void)value;
	work();
	STAY();
}

static KEEP void *run(void *unused)
{
	pthread_setspecific(key, &key);
	for (int i = 0; i < 100; i++)
		work();
	pthread_barrier_wait(&barrier);
	return unused;
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	long at_once = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	static pthread_t threads[1000];

	pthread_key_create(&key, destructor);
	pthread_barrier_init(&barrier, NULL, at_once);
	for (; count > 0; count -= at_once) {
		for (long i = 0; i < at_once; i++)
			pthread_create(&threads[i], NULL, run, NULL);
		for (long i = 0; i < at_once; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}
