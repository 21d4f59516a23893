// SPDX-License-Identifier: MIT
/* Reads a counter that another type of core may lack, without a fault. */
#include "lib/counter/source.h"

#include <sys/rseq.h>

#define STRING(text) STRING_EXPANDED(text)
#define STRING_EXPANDED(text) #text

static volatile struct rseq *thread_rseq(void)
{
	return (volatile struct rseq *)(percall_thread() + __rseq_offset);
}

bool percall_pmc_guard_works(void)
{
	return __rseq_size && (int32_t)thread_rseq()->cpu_id >= 0;
}

/* Describes the instructions from label 1 to label 2, which restart at label 4, as label 3. */
#define RSEQ_DESCRIPTOR                       \
	".pushsection .data.rel.ro, \"aw\"\n" \
	".balign 32\n"                        \
	"3: .long 0, 0\n"                     \
	".quad 1f, 2f - 1f, 4f\n"             \
	".popsection\n"

/*
 * Reading a counter that the other type of core lacks is a fault. The sequence number changes at
 * every switch, and the kernel abandons a restartable sequence that a switch interrupts, so the
 * read runs on the core that @number was published for or not at all.
 */
static inline bool try_pmc(const volatile uint32_t *sequence, uint32_t expected, uint32_t number,
			   uint64_t *value)
{
	volatile struct rseq *rseq = thread_rseq();
	uint64_t low, high;
	uint32_t done = 0;

#ifdef __x86_64__
	__asm__ volatile(RSEQ_DESCRIPTOR "lea 3b(%%rip), %[low]\n"
					 "mov %[low], %[section]\n"
					 "1: cmp %[expected], %[sequence]\n"
					 "jne 4f\n"
					 "rdpmc\n"
					 "2: inc %[done]\n"
					 "jmp 4f\n"
					 ".long " STRING(RSEQ_SIG) "\n"
								   "4:\n"
			 : [low] "=&a"(low), [high] "=&d"(high), [done] "+&r"(done),
			   [section] "=m"(rseq->rseq_cs)
			 : [sequence] "m"(*sequence), [expected] "r"(expected), "c"(number)
			 : "memory", "cc");
	*value = high << 32 | low;
#else
	__asm__ volatile(RSEQ_DESCRIPTOR "adrp %[high], 3b\n"
					 "add %[high], %[high], :lo12:3b\n"
					 "str %[high], %[section]\n"
					 "1: ldr %w[high], %[sequence]\n"
					 "cmp %w[high], %w[expected]\n"
					 "b.ne 4f\n" PERCALL_PMC_ASM "2: mov %w[done], #1\n"
					 "b 4f\n"
					 ".inst " STRING(RSEQ_SIG_CODE) "\n"
									"4:\n"
			 : [value] "=&r"(low), [high] "=&r"(high), [done] "+&r"(done),
			   [section] "=m"(rseq->rseq_cs)
			 : [sequence] "m"(*sequence), [expected] "r"(expected), [number] "r"(number)
			 : "memory", "cc");
	*value = low;
#endif
	rseq->rseq_cs = 0;
	return done;
}

/* A signal abandons the sequence too, as does the kernel's own work on the way to user mode. */
bool percall_pmc_guarded(const volatile uint32_t *sequence, uint32_t expected, uint32_t number,
			 uint64_t *value)
{
	while (!try_pmc(sequence, expected, number, value))
		if (*sequence != expected)
			return false;
	return true;
}
