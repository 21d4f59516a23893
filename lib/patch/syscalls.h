/* SPDX-License-Identifier: MIT */
/* The system calls of the program that percall has to hear of, or to make in its place. */
#ifndef LIB_PATCH_SYSCALLS_H
#define LIB_PATCH_SYSCALLS_H

#include "lib/patch/internal.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

struct program_syscall {
	int number;
	uintptr_t arguments[3];
	enum patch_caller caller;
	long result;
};

/* By its number and three of its arguments. */
PERCALL_INLINE bool syscall_is_watched(int number, int first, int third, uintptr_t fourth)
{
	return number == SYS_seccomp || number == SYS_mlockall ||
	       (number == SYS_prctl && first == PR_SET_SECCOMP) ||
	       (number == SYS_madvise &&
		(third == MADV_DONTNEED || third == MADV_DONTNEED_LOCKED)) ||
	       (number == SYS_rt_sigaction && fourth == sizeof(uint64_t));
}

/* Returns true if it has made the call and set its result, or false to have the program make it. */
__attribute__((visibility("hidden"))) bool percall_patch_syscall(struct program_syscall *call);

#endif
