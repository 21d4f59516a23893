/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/cpufeature.h>
#include <asm/msr.h>
#include <asm/tsc.h>

#define PERCALL_ARCH_VECTORS                                                               \
	"local_timer_entry", "reschedule_entry", "call_function_entry",                    \
		"call_function_single_entry", "irq_work_entry", "x86_platform_ipi_entry",  \
		"thermal_apic_entry", "threshold_apic_entry", "deferred_error_apic_entry", \
		"error_apic_entry", "spurious_apic_entry"

/* What every core of an Intel hybrid has: Alder Lake's Gracemont cores have the fewest. */
#define PERCALL_COMMON_GENERAL_COUNTERS 6
#define PERCALL_COMMON_FIXED_COUNTERS 3

static inline u64 percall_arch_ticks(void)
{
	return rdtsc_ordered();
}

static inline u64 percall_arch_tick_hz(void)
{
	return tsc_khz * 1000ULL;
}

static inline void percall_arch_readable(struct perf_event_attr *attr)
{
}

static inline int percall_arch_direct(struct perf_event_attr *attr, struct pmu *pmu, int cpu)
{
	attr->config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	return 0;
}

static inline bool percall_arch_portable(struct perf_event *event, int index)
{
	unsigned int counter = index - 1;

	return !cpu_feature_enabled(X86_FEATURE_HYBRID_CPU) ||
	       counter < PERCALL_COMMON_GENERAL_COUNTERS ||
	       counter - INTEL_PMC_FIXED_RDPMC_BASE < PERCALL_COMMON_FIXED_COUNTERS;
}
