/* SPDX-License-Identifier: MIT */
/* For programs whose call counts and times are known. */
#ifndef TESTS_RECORD_COMMON_H
#define TESTS_RECORD_COMMON_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif

#define INLINE static inline __attribute__((always_inline, no_instrument_function))

/* After a call, so that it does not become a jump; or as a body with room for a patch. */
#define STAY() __asm__ __volatile__("nop; nop; nop; nop" : : : "memory")

/* Straight to the kernel, so that it is part of the calling function under every kind of probe. */
INLINE long raw_syscall(long number, long first, long second)
{
	long result;

#ifdef __x86_64__
	__asm__ __volatile__("syscall"
			     : "=a"(result)
			     : "a"(number), "D"(first), "S"(second)
			     : "rcx", "r11", "memory");
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = first,
			 x1 __asm__("x1") = second;

	__asm__ __volatile__("svc 0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
	result = x0;
#endif
	return result;
}

INLINE double cpu_ms(void)
{
	struct timespec now = { 0, 0 };

	raw_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

INLINE void burn(int steps)
{
	unsigned long value = 3;

	for (int i = 0; i < steps; i++) {
		value *= value;
		__asm__ __volatile__("" : "+r"(value));
	}
}

/*
 * Uses the CPU for so long by the kernel's account, and returns how long it really was. A leap of
 * that clock is a pause of the whole machine, and does not count.
 */
INLINE double spin_ms(double ms)
{
	double before = cpu_ms(), spun = 0;

	while (spun < ms) {
		double now;

		burn(20000);
		now = cpu_ms();
		spun += now - before < 5 ? now - before : 0;
		before = now;
	}
	return spun;
}

INLINE void sleep_ms(long ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * 1000000 };

	raw_syscall(SYS_nanosleep, (long)&time, 0);
}

#endif
