// SPDX-License-Identifier: MIT
/* Runs ordinary code from inside a probe, unseen by the program. */
#include "lib/counter/sys.h"
#include "lib/record/memory.h"
#include "lib/record/own_stack.h"
#include "lib/record/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#ifdef __x86_64__

/* x87, SSE, AVX and AVX-512: all that libc may change. They fit a page (Intel SDM 1, 13.4). */
#define VECTOR_STATE 0xe7
#define VECTOR_BYTES 4096

static void save_vectors(void *area)
{
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx"))
		__asm__ __volatile__("xsave64 (%0)"
				     :
				     : "r"(area), "a"(VECTOR_STATE), "d"(0)
				     : "memory");
	else
		__asm__ __volatile__("fxsave64 (%0)" : : "r"(area) : "memory");
}

static void restore_vectors(void *area)
{
	if (__builtin_cpu_supports("avx"))
		__asm__ __volatile__("xrstor64 (%0)"
				     :
				     : "r"(area), "a"(VECTOR_STATE), "d"(0)
				     : "memory");
	else
		__asm__ __volatile__("fxrstor64 (%0)" : : "r"(area) : "memory");
}

/* Calls its second argument with the first, on the stack below the third. */
static __attribute__((naked)) void call_on(void *, void (*)(void *), void *)
{
	__asm__("push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
		"mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
		"mov %rdx, %rsp; call *%rsi\n"
		"leave; .cfi_def_cfa %rsp, 8; ret");
}

#else

/* Probes are ordinary calls here, across which the program keeps nothing that libc may change. */
#define VECTOR_BYTES 64
#define save_vectors(area) ((void)(area))
#define restore_vectors(area) ((void)(area))

static void call_on(void *argument, void (*function)(void *), void *top)
{
	register void *x0 __asm__("x0") = argument;

	__asm__ __volatile__("mov x19, sp; mov sp, %2; blr %1; mov sp, x19"
			     : "+r"(x0)
			     : "r"(function), "r"(top)
			     : "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
			       "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x30",
			       "memory", "cc");
}

#endif

/* The lowest part is for the slow paths of any probes that the work rehearses. */
#define SHIELD_BYTES (4 * (size_t)OWN_STACK_LENT_BYTES)

/* At the top of that memory, with the stack below it. */
struct shield {
	char vectors[VECTOR_BYTES] __attribute__((aligned(64)));
	void (*work)(void *context);
	void *context;
	uint64_t all_signals, mask;
};

static void work_unseen(void *top)
{
	struct shield *shield = top;
	struct own_stack *stack = percall_own_stack_lend((char *)(shield + 1) - SHIELD_BYTES);
	struct record_hot *hot = percall_record_hot;
	int saved_errno;

	save_vectors(shield->vectors);
	saved_errno = errno;
	percall_record_hot = &percall_thread_silent;

	shield->work(shield->context);

	/* Starting a thread is the one piece of work that leaves a new recorder behind. */
	if (percall_record_hot == &percall_thread_silent)
		percall_record_hot = hot;
	errno = saved_errno;
	restore_vectors(shield->vectors);
	percall_own_stack_reclaim(stack);
}

bool percall_shield(void (*work)(void *context), void *context)
{
	struct shield *shield;
	char *memory;

	if (percall_record_hot == &percall_thread_silent) {
		work(context);
		return true;
	}
	memory = percall_memory_map(SHIELD_BYTES);
	if (!memory)
		return false;
	shield = (struct shield *)(memory + SHIELD_BYTES) - 1;
	shield->work = work;
	shield->context = context;

	/* A blocked SIGSYS would turn a seccomp trap that the program handles into its death. */
	shield->all_signals = ~(1ULL << (SIGSYS - 1));
	percall_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &shield->all_signals, &shield->mask,
			sizeof(shield->mask));
	call_on(shield, work_unseen, shield);
	percall_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &shield->mask, NULL, sizeof(shield->mask));
	percall_memory_unmap(memory, SHIELD_BYTES);
	return true;
}
