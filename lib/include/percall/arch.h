/* SPDX-License-Identifier: MIT */
/* The instructions that read counters, for each architecture. */
#ifndef PERCALL_ARCH_H
#define PERCALL_ARCH_H

#include <stdint.h>

/* Never instrumented: under -finstrument-functions a read would call the hooks. */
#define PERCALL_INLINE static __inline__ __attribute__((always_inline, no_instrument_function))

/* Keeps the compiler, not the CPU, from moving memory accesses across it. */
#define percall_barrier() __asm__ __volatile__("" : : : "memory")

#if defined(__x86_64__)

/* Later instructions wait for earlier ones. Linux makes lfence do that on AMD too. */
PERCALL_INLINE void percall_fence(void)
{
	__asm__ __volatile__("lfence" : : : "memory");
}

/* The machine's timer, which also runs while the thread is off the CPU. */
PERCALL_INLINE uint64_t percall_timer(void)
{
	uint64_t low, high;

	__asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
}

/* A hardware counter, by the CPU's own number for it. */
PERCALL_INLINE uint64_t percall_pmc(uint32_t number)
{
	uint64_t low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return high << 32 | low;
}

/* Different for each live thread of a process, and never 0. */
PERCALL_INLINE uintptr_t percall_thread(void)
{
	uintptr_t pointer;

	__asm__ __volatile__("mov {%%fs:0, %0|%0, fs:0}" : "=r"(pointer));
	return pointer;
}

#elif defined(__aarch64__)

PERCALL_INLINE void percall_fence(void)
{
	__asm__ __volatile__("isb" : : : "memory");
}

PERCALL_INLINE uint64_t percall_timer(void)
{
	uint64_t value;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(value) : : "memory");
	return value;
}

/* clang-format off */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PERCALL_PMC_SHIFT "4"
#define PERCALL_PMC_ENTRY(name) "bti j\n mrs %[value], " name "\n b 8f\n nop\n"
#else
#define PERCALL_PMC_SHIFT "3"
#define PERCALL_PMC_ENTRY(name) "mrs %[value], " name "\n b 8f\n"
#endif

/*
 * A register's name is part of the instruction, so this jumps into a table of them. The selector
 * register would be shorter, but the kernel does not keep it across a switch. Number 31 is the
 * cycle counter, and 32 the instruction counter of PMUv3.9 (PMICNTR_EL0).
 */
#define PERCALL_PMC_ASM \
	"adr %[value], 7f\n" \
	"add %[value], %[value], %w[number], uxtw #" PERCALL_PMC_SHIFT "\n" \
	"br %[value]\n" \
	"7: .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15," \
		"16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n" \
	PERCALL_PMC_ENTRY("pmevcntr\\n\\()_el0") \
	".endr\n" \
	PERCALL_PMC_ENTRY("pmccntr_el0") \
	PERCALL_PMC_ENTRY("s3_3_c9_c4_0") \
	"8:\n"
/* clang-format on */

PERCALL_INLINE uint64_t percall_pmc(uint32_t number)
{
	uint64_t value;

	__asm__ __volatile__(PERCALL_PMC_ASM
			     : [value] "=&r"(value)
			     : [number] "r"(number)
			     : "memory");
	return value;
}

PERCALL_INLINE uintptr_t percall_thread(void)
{
	uintptr_t pointer;

	__asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

#else
#error "percall supports x86-64 and arm64"
#endif

/* The timer at the start of an interval: what follows cannot begin before it is read. */
PERCALL_INLINE uint64_t percall_timer_enter(void)
{
	uint64_t now = percall_timer();

	percall_fence();
	return now;
}

/* The timer at the end of an interval: what came before has finished when it is read. */
PERCALL_INLINE uint64_t percall_timer_exit(void)
{
	percall_fence();
	return percall_timer();
}

#endif
