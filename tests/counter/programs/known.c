// SPDX-License-Identifier: MIT
/* known ROUNDS PAGES: a loop and some page faults, in this process, a thread and a child alike. */
#include "tools/doctor/loop.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *arguments)
{
	char **argv = arguments;
	size_t size = strtoul(argv[2], NULL, 10) * 4096;
	char *memory = mmap(NULL, size + 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		((volatile char *)memory)[at] = 1;
	known_loop(strtoul(argv[1], NULL, 10));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		return 2;
	if (!fork()) {
		work(argv);
		_exit(0);
	}
	pthread_create(&thread, NULL, work, argv);
	work(argv);
	pthread_join(thread, NULL);
	return wait(NULL) < 0;
}
