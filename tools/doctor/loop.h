/* SPDX-License-Identifier: MIT */
/* Work whose counts are known. */
#ifndef TOOLS_DOCTOR_LOOP_H
#define TOOLS_DOCTOR_LOOP_H

#include <percall/arch.h>

/* Exactly two instructions a round, one of them a branch. @rounds must not be 0. */
PERCALL_INLINE void known_loop(uint64_t rounds)
{
#ifdef __x86_64__
	__asm__ volatile("1: dec %0\n jnz 1b" : "+r"(rounds) : : "cc", "memory");
#else
	__asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc", "memory");
#endif
}

#endif
