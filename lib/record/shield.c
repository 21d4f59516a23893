// SPDX-License-Identifier: MIT
/* Runs ordinary code from inside a probe, unseen by the program. */
#include "lib/counter/sys.h"
#include "lib/record/memory.h"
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

/* A patched function may have been called with a stack that is not aligned. */
#define ALIGN_STACK __attribute__((force_align_arg_pointer))

#else

/* Probes are ordinary calls here, across which the program keeps nothing that libc may change. */
#define VECTOR_BYTES 1
#define save_vectors(area) ((void)(area))
#define restore_vectors(area) ((void)(area))
#define ALIGN_STACK

#endif

ALIGN_STACK bool percall_shield(void (*work)(void *context), void *context)
{
	/* A blocked SIGSYS would turn a seccomp trap that the program handles into its death. */
	uint64_t all = ~(1ULL << (SIGSYS - 1)), before;
	struct record_hot *hot;
	int saved_errno;
	void *area;

	if (percall_record_hot == &percall_thread_silent) {
		work(context);
		return true;
	}
	area = percall_memory_map(VECTOR_BYTES);
	if (!area)
		return false;

	percall_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof(all));
	save_vectors(area);
	saved_errno = errno;
	hot = percall_record_hot;
	percall_record_hot = &percall_thread_silent;

	work(context);

	/* Starting a thread is the one piece of work that leaves a new recorder behind. */
	if (percall_record_hot == &percall_thread_silent)
		percall_record_hot = hot;
	errno = saved_errno;
	restore_vectors(area);
	percall_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
	percall_memory_unmap(area, VECTOR_BYTES);
	return true;
}
