/* SPDX-License-Identifier: MIT */
/* The shared memory through which a process hands over samples that it takes of itself. */
#ifndef LIB_SAMPLE_RING_H
#define LIB_SAMPLE_RING_H

#include <stdint.h>
#include <sys/ucontext.h>

/* How much of a mcontext_t holds the general registers and the pc. */
#if defined(__x86_64__)
#define PERCALL_CONTEXT_WORDS 17
#else
#define PERCALL_CONTEXT_WORDS 33
#endif

#define PERCALL_RING_SLOTS 512
#define PERCALL_SLOT_STACK (128 << 10)

/* A handler takes the first free slot, so only as many are ever touched as are needed at once. */
enum percall_slot_state {
	PERCALL_SLOT_FREE,
	PERCALL_SLOT_FILLING,
	PERCALL_SLOT_READY,
};

/* @tid is in the process's own namespace. The sample stands for @periods of the timer. */
struct percall_slot {
	uint64_t time_ns;
	uint32_t tid, periods, stack_size, padding;
	uint64_t context[PERCALL_CONTEXT_WORDS];
	uint8_t stack[PERCALL_SLOT_STACK];
};

/*
 * The tool sets @stop; then each timer stops itself when it next fires. The process sets @confined
 * when it ends sampling for a seccomp filter.
 */
struct percall_ring {
	uint32_t stop, confined;
	uint64_t lost;
	uint32_t states[PERCALL_RING_SLOTS];
	struct percall_slot slots[PERCALL_RING_SLOTS];
};

#endif
