/* SPDX-License-Identifier: MIT */
/*
 * Stacks of percall's own, so that a probe's slow path takes next to nothing of the program's.
 *
 * Each thread that records has one. The others borrow one of a few spares, as every thread does for
 * its first probe. The program's signal handlers must never run on such a stack: a collector would
 * scan from there, and a handler may need more room. So the stacks are used only while
 * lib/patch/signal_x86_64.c stands before every handler, and otherwise only by percall_shield().
 */
#ifndef LIB_RECORD_OWN_STACK_H
#define LIB_RECORD_OWN_STACK_H

/*
 * A slow path takes under 2 KiB. The rest is for the frames, of 2 to 12 KiB each, of all the
 * signals that are pending at once: the kernel lays them all down before any can be moved away.
 */
#define OWN_STACK_BYTES (112 << 10)

/* Enough while signals are blocked. */
#define OWN_STACK_LENT_BYTES (16 << 10)

/* A spare is in use for a few instructions, and then with signals blocked. */
#define OWN_STACK_SPARES 4
#define OWN_STACK_SPARE_BYTES (64 << 10)

/* The offsets in struct own_stack_user, for assembly. */
#define OWN_CURRENT 0
#define OWN_ALTERNATE 8
#define OWN_ALTERNATE_BYTES 16
#define OWN_WAITING 24
#define OWN_ROOMY 32

#ifndef __ASSEMBLER__

#include <percall/arch.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * struct own_stack - the top of a stack, which grows down from here
 * @program_sp:	where percall_own_stack_call() was called from; 0 while the stack is free
 * @room:	the bytes below this
 */
struct own_stack {
	uintptr_t program_sp;
	uint64_t saved[14];
	size_t room;
};

/**
 * struct own_stack_user - one for each thread
 * @current:	the stack for its slow paths, or NULL for a spare
 * @alternate:	the last alternate stack that a signal handler ran on. While the thread is away
 *		from it, the kernel would take it for free; so signals are blocked meanwhile.
 * @waiting:	the stack pointer of a signal's delivery that waits for a probe to end; or NULL
 * @roomy:	NULL, or OWN_STACK_BYTES that stand in for an alternate stack with no room for a
 * probe
 * @own:	what percall_own_stack_adopt() gave it
 */
struct own_stack_user {
	struct own_stack *current;
	uintptr_t alternate, alternate_bytes;
	void *waiting;
	void *roomy;
	struct own_stack *own;
};

typedef void own_stack_fn(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

#pragma GCC visibility push(hidden)

extern __thread struct own_stack_user percall_own_stack_user
	__attribute__((tls_model("initial-exec")));

/* Lets slow paths use the stacks, or has them stay on the program's. */
void percall_own_stack_enable(bool on);

/* Gives this thread a stack, unless it has one. Returns it, or NULL. Call it shielded. */
struct own_stack *percall_own_stack_adopt(void);

/* Frees that of a thread that is ending or has ended. It may be NULL. */
void percall_own_stack_free(struct own_stack *stack);

/*
 * Has this thread's slow paths use the OWN_STACK_LENT_BYTES at @memory, which are zeroed, until
 * the result is passed to percall_own_stack_reclaim(). Signals must be blocked meanwhile.
 */
struct own_stack *percall_own_stack_lend(void *memory);
void percall_own_stack_reclaim(struct own_stack *before);

/* The stack that this thread is using, if its stack pointer is on it or about to be; or NULL. */
struct own_stack *percall_own_stack_at(uintptr_t sp);

#ifdef __x86_64__

/*
 * Calls @function with the other arguments. Pushes nothing on the program's stack, which may have
 * any alignment. Keeps the direction flag, and every register but %rax, %rdi, %rsi and %rdx.
 */
void percall_own_stack_call(uintptr_t a, uintptr_t b, own_stack_fn *function, uintptr_t c,
			    uintptr_t d);

/* The end of its code. Its fallback to the program's stack, percall_stay, lies beyond. */
extern const char percall_own_stack_call_end[];

#else

PERCALL_INLINE void percall_own_stack_call(uintptr_t a, uintptr_t b, own_stack_fn *function,
					   uintptr_t c, uintptr_t d)
{
	function(a, b, c, d);
}

#endif

#pragma GCC visibility pop

static inline bool own_stack_holds(const struct own_stack *stack, uintptr_t address)
{
	return stack && (uintptr_t)stack - address < stack->room;
}

#endif
#endif
