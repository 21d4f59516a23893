// SPDX-License-Identifier: MIT
/* Locks all its memory, before or after many calls, and prints how much more it can then have. */
#include "paths.h"

#include <string.h>
#include <sys/mman.h>

#define STEP (64 << 10)

int main(int argc, char **argv)
{
	int kib = 0;

	puts(argv[1]);
	/* With a second argument, it waits for a tool to attach. */
	if (argc > 2 && (fflush(stdout) || getchar() == EOF))
		return 1;
	if (!strcmp(argv[1], "late"))
		many_paths();
	if (mlockall(MCL_CURRENT | MCL_FUTURE)) {
		perror("mlockall");
		return 1;
	}
	if (!strcmp(argv[1], "early"))
		many_paths();
	while (kib < 65536 && mmap(NULL, STEP, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0) != MAP_FAILED)
		kib += STEP >> 10;
	printf("%d\n", kib);
	return 0;
}
