// SPDX-License-Identifier: MIT
/* Parks 5,000 fibers, each on a mapping of its own, and prints how many mappings there are then. */
#include "common.h"

#include <sys/mman.h>
#include <ucontext.h>

#define FIBERS 5000
#define STACK_BYTES 32768

static ucontext_t scheduler, fibers[FIBERS];

static KEEP void leaf(void)
{
	STAY();
}

static KEEP void large_frame(void)
{
	char room[16384];

	leaf();
	__asm__ __volatile__("" : : "r"(room) : "memory");
}

static KEEP void wait_here(int self)
{
	swapcontext(&fibers[self], &scheduler);
	large_frame();
	STAY();
}

int main(void)
{
	int mappings = 0, c;
	FILE *maps;

	for (volatile int i = 0; i < FIBERS; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack.ss_size = STACK_BYTES;
		fibers[i].uc_stack.ss_sp = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], (void (*)(void))wait_here, 1, i);
		swapcontext(&scheduler, &fibers[i]);
	}
	maps = fopen("/proc/self/maps", "r");
	while (maps && (c = getc(maps)) != EOF)
		mappings += c == '\n';
	for (volatile int i = 0; i < FIBERS; i++)
		swapcontext(&scheduler, &fibers[i]);
	printf("%d\n", mappings);
	return 0;
}
