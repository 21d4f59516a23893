/* SPDX-License-Identifier: MIT */
/* System calls without libc: no errno, no cancellation, and nothing that a program can replace. */
#ifndef LIB_COUNTER_SYS_H
#define LIB_COUNTER_SYS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

#define PERCALL_NS_PER_SECOND 1000000000ULL

/* Returns -errno on failure. Out of line, so that tests can put a mock kernel behind it. */
long percall_syscall6(long number, long a, long b, long c, long d, long e, long f);

#define percall_syscall(...) percall_syscall_pad(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define percall_syscall_pad(number, a, b, c, d, e, f, ...) \
	percall_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

size_t percall_page_size(void);

#ifdef __x86_64__
struct percall_cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* All zero for a leaf that the CPU lacks. */
struct percall_cpuid percall_cpuid(uint32_t leaf);
#endif

#pragma GCC visibility pop

#endif
