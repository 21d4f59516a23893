// SPDX-License-Identifier: MIT
/* relay GO FINISHED: between opening these two FIFOs, 200 threads in turn work for 1 ms each. */
#include "tests/counter/programs/check.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static void *work(void *unused)
{
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 1e6)
		known_loop(10000);
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3 || open(argv[1], O_RDONLY) < 0)
		return 2;
	for (int i = 0; i < 200; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	close(open(argv[2], O_WRONLY));
	return pause();
}
