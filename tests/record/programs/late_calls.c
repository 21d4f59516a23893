// SPDX-License-Identifier: MIT
/* Makes calls where they are hard to count: in a thread's last destructor, or in a starved child.
 */
#include "common.h"

#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_key_t key;

static KEEP void step(void)
{
	STAY();
}

/* Comes back in every round. */
static void destructor(void *value)
{
	step();
	pthread_setspecific(key, value);
}

static void *run(void *nothing)
{
	pthread_setspecific(key, &key);
	return nothing;
}

int main(int argc, char **)
{
	pthread_t thread;

	pthread_key_create(&key, destructor);
	for (int i = 0; i < 10; i++) {
		pthread_create(&thread, NULL, run, NULL);
		pthread_join(thread, NULL);
	}
	printf("%d\n", 10 * PTHREAD_DESTRUCTOR_ITERATIONS);
	if (argc > 1 && !setrlimit(RLIMIT_NOFILE, &(struct rlimit){}) && !fork()) {
		step();
		_exit(0);
	}
	wait(NULL);
	return 0;
}
