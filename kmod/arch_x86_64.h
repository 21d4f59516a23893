/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/cpufeature.h>
#include <asm/msr.h>
#include <asm/tsc.h>

/* clang-format off */
#define PERCALL_ARCH_VECTORS(each)                                                     \
	each(local_timer) each(reschedule) each(call_function) each(call_function_single) \
	each(irq_work) each(x86_platform_ipi) each(thermal_apic) each(threshold_apic)  \
	each(deferred_error_apic) each(error_apic) each(spurious_apic)
/* clang-format on */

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
	if (cpu_feature_enabled(X86_FEATURE_HYBRID_CPU))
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
