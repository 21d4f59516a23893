// SPDX-License-Identifier: MIT
/* small_stacks thread|fiber: makes calls for a while with under 1 KiB of a guarded stack to spare.
 */
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
#define GUARD_BYTES 4096
#define STACK_BYTES 32768
#define SPARE_BYTES 900

static char *stack;
static volatile long sink;

static KEEP void leaf(void)
{
	sink++;
}

/* For many of the kernel's ticks, by the thread's own clock. */
static KEEP void spin(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 10000; i++)
			leaf();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
		 100000000);
}

static void descend(void)
{
	char *volatile used = alloca((char *)__builtin_frame_address(0) - stack - SPARE_BYTES);

	spin();
	sink += !used;
}

static void *start(void *)
{
	descend();
	return NULL;
}

int main(int argc, char **argv)
{
	ucontext_t fiber, back;
	pthread_attr_t attributes;
	pthread_t thread;

	stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	stack += GUARD_BYTES;
	mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE);
	spin();
	if (argv[argc - 1][0] == 't') {
		pthread_attr_init(&attributes);
		pthread_attr_setstack(&attributes, stack, STACK_BYTES);
		pthread_create(&thread, &attributes, start, NULL);
		pthread_join(thread, NULL);
	} else {
		getcontext(&fiber);
		fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
		fiber.uc_link = &back;
		makecontext(&fiber, descend, 0);
		swapcontext(&back, &fiber);
	}
	puts("done");
	return 0;
}
