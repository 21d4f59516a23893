// SPDX-License-Identifier: MIT
/* A thread calls pthread_exit() two calls deep, with a clean-up handler. */
#include "common.h"

#include <pthread.h>

static int answer = 42, cleaned;

static KEEP void clean(void *value)
{
	cleaned = *(int *)value;
}

static KEEP void inner(void)
{
	spin_ms(50);
	if (answer)
		pthread_exit(&answer);
}

static KEEP void *outer(void *unused)
{
	pthread_cleanup_push(clean, &answer);
	inner();
	pthread_cleanup_pop(0);
	return unused;
}

int main(void)
{
	pthread_t thread;
	void *result;

	pthread_create(&thread, NULL, outer, NULL);
	pthread_join(thread, &result);
	printf("%d %d\n", *(int *)result, cleaned);
	return 0;
}
