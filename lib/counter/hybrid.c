// SPDX-License-Identifier: MIT
/* Counting on CPUs that have more than one type of core. */
#include "lib/counter/perf.h"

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
