/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/arch_timer.h>
#include <linux/perf/arm_pmu.h>

/* Timers and IPIs are ordinary interrupts here. */
#define PERCALL_ARCH_VECTORS(each)

/* Bits of config1, as in /sys/bus/event_source/devices/armv8_pmuv3/format/. */
#define PERCALL_ARM_LONG BIT(0)
#define PERCALL_ARM_RDPMC BIT(1)
#define PERCALL_ARM_EVENT_MASK 0xffff

static inline u64 percall_arch_ticks(void)
{
	return __arch_counter_get_cntvct_stable();
}

static inline u64 percall_arch_tick_hz(void)
{
	return arch_timer_get_cntfrq();
}

/* A long counter may be a chained pair, which one instruction cannot read. */
static inline void percall_arch_readable(struct perf_event_attr *attr)
{
	attr->config1 = (attr->config1 & ~PERCALL_ARM_LONG) | PERCALL_ARM_RDPMC;
}

static inline bool percall_arm_only_pmu(struct pmu *pmu)
{
	return cpumask_subset(cpu_present_mask, &to_arm_pmu(pmu)->supported_cpus);
}

/* Asks the PMU what it calls the event, which works on kernels without extended types too. */
static inline int percall_arch_direct(struct perf_event_attr *attr, struct pmu *pmu, int cpu)
{
	struct perf_event *event;

	if (percall_arm_only_pmu(pmu))
		return 0;
	event = perf_event_create_kernel_counter(attr, cpu, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	attr->type = pmu->type;
	attr->config = event->hw.config_base & PERCALL_ARM_EVENT_MASK;
	perf_event_release_kernel(event);
	return 0;
}

/* Another cluster may lack the counter, or may not have user access switched on. */
static inline bool percall_arch_portable(struct perf_event *event, int index)
{
	return percall_arm_only_pmu(event->pmu);
}
