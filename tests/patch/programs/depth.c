// SPDX-License-Identifier: MIT
/*
 * depth: prints how many bytes of its stack a new thread's calls take, then how many a signal
 * handler's take below its frame.
 * depth tight: runs a handler on every size of alternate stack that it fits, with a guard below.
 */
#include <percall.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function))
#define STACK_BYTES 65536
#define PAINT 0xa5
#define CALLS 200000 /* enough for every kind of slow path */

static char *stack, *volatile top;
static volatile long sink;

static KEEP void leaf(void)
{
	PERCALL_FUNCTION();
	sink++;
}

static UNSEEN KEEP size_t depth(void)
{
	size_t painted = 0;

	while (stack[painted] == (char)PAINT)
		painted++;
	return top - (stack + painted);
}

/* It is left without probes, so that the first one of the thread comes after the paint. */
static UNSEEN void *unprobed_thread(void *)
{
	top = __builtin_frame_address(0);
	for (volatile char *byte = stack; byte < top - 32; byte++)
		*byte = (char)PAINT;
	for (int i = 0; i < CALLS; i++)
		leaf();
	sink = depth();
	return NULL;
}

static UNSEEN void on_signal(int)
{
	top = __builtin_frame_address(0);
	leaf();
	sink++;
}

static void raise_on(char *start, size_t bytes, int times)
{
	if (sigaltstack(&(stack_t){ .ss_sp = start, .ss_size = bytes }, NULL))
		_exit(1);
	while (times--)
		raise(SIGUSR1);
}

/* Prints the least size that works, and how many larger ones do not. */
static void try_sizes(void)
{
	int least = 0, failures = 0, status;

	mprotect(stack, 4096, PROT_NONE);
	for (int bytes = 2048; !least || bytes < least + 1024; bytes += 64) {
		if (!fork()) {
			raise_on(stack + 4096, bytes, 3);
			_exit(0);
		}
		wait(&status);
		failures += least && status;
		least = least || status ? least : bytes;
	}
	printf("%d %d\n", least, failures);
}

int main(int argc, char **)
{
	pthread_attr_t attributes;
	pthread_t thread;

	stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	if (argc > 1) {
		try_sizes();
		return 0;
	}
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	pthread_create(&thread, &attributes, unprobed_thread, NULL);
	pthread_join(thread, NULL);
	printf("%ld ", sink);

	memset(stack, PAINT, STACK_BYTES);
	raise_on(stack, STACK_BYTES, 1000);
	printf("%zu\n", depth());
	return 0;
}
