// SPDX-License-Identifier: MIT
/* Counting on CPUs that have more than one type of core. */
#include "lib/counter/perf.h"

#include <sys/rseq.h>

#define STRING(text) STRING_EXPANDED(text)
#define STRING_EXPANDED(text) #text

void percall_bind_to_core(struct perf_event_attr *attr, uint32_t core_type)
{
#ifdef __aarch64__
	/* Before Linux 6.6 a generic event cannot name its PMU there, so use Arm's own numbers. */
	static const uint8_t architected[PERF_COUNT_HW_MAX] = {
		[PERF_COUNT_HW_CPU_CYCLES] = 0x11,
		[PERF_COUNT_HW_INSTRUCTIONS] = 0x08,
		[PERF_COUNT_HW_CACHE_REFERENCES] = 0x04,
		[PERF_COUNT_HW_CACHE_MISSES] = 0x03,
	};

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < PERF_COUNT_HW_MAX &&
	    architected[attr->config]) {
		attr->type = PERF_TYPE_RAW;
		attr->config = architected[attr->config];
	}
#endif
	if (attr->type == PERF_TYPE_RAW)
		attr->type = core_type;
	else if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		attr->config |= (uint64_t)core_type << PERF_PMU_TYPE_SHIFT;
}

unsigned int percall_core_types(const struct percall_plan *plan, unsigned int events)
{
	unsigned int count = 0;
	bool on_core = false;

	while (events) {
		uint32_t type = plan->events[percall_take_bit(&events)].type;

		on_core |= type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
	}
	while (on_core && count < PERCALL_MAX_CORE_TYPES && plan->core_types[count])
		count++;
	return count;
}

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
