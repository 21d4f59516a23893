// SPDX-License-Identifier: GPL-2.0
/*
 * The machine's core types, each with its PMU. Events open on these only, never on the other
 * things that perf calls a PMU: probes, breakpoints, tracers and counters shared between cores.
 */
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

#include "arch.h"
#include "percall.h"

struct core_type {
	struct pmu *pmu;
	int cpu; /* one of its CPUs */
};

/* These only grow, under the lock. Core PMUs are built in, and never go away. */
static DEFINE_MUTEX(discovery_lock);
static struct core_type core_types[PERCALL_MAX_CORE_TYPES];
static int core_type_count;
static struct cpumask discovered;
static DEFINE_PER_CPU(int, cpu_core_type) = -1;

static int note_cpu(int cpu, struct pmu *pmu)
{
	int type = percall_pmu_find(pmu->type);

	lockdep_assert_held(&discovery_lock);
	if (type < 0) {
		type = core_type_count;
		if (type == PERCALL_MAX_CORE_TYPES)
			return -EOPNOTSUPP;
		core_types[type] = (struct core_type){ .pmu = pmu, .cpu = cpu };
		/* Pairs with the acquires below: whoever sees the count sees the entry. */
		smp_store_release(&core_type_count, type + 1);
	}
	WRITE_ONCE(per_cpu(cpu_core_type, cpu), type);
	cpumask_set_cpu(cpu, &discovered);
	return 0;
}

/*
 * Returns the number of core types, or -errno. perf has no list of PMUs for modules, but an event
 * that is bound to a CPU lands on that CPU's.
 */
int percall_pmu_discover(void)
{
	struct perf_event *event, *previous = NULL;
	int cpu, err = 0;

	mutex_lock(&discovery_lock);
	for_each_online_cpu(cpu) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_HARDWARE,
			.size = sizeof(attr),
			.config = PERF_COUNT_HW_CPU_CYCLES,
			.disabled = 1,
			.exclude_kernel = 1,
			.exclude_hv = 1,
			.exclude_guest = 1,
		};

		if (cpumask_test_cpu(cpu, &discovered))
			continue;
		event = perf_event_create_kernel_counter(&attr, cpu, current, NULL, NULL);
		if (event == ERR_PTR(-ENOENT) || event == ERR_PTR(-EOPNOTSUPP)) {
			cpumask_set_cpu(cpu, &discovered); /* it has no PMU */
			continue;
		}
		if (IS_ERR(event)) {
			err = PTR_ERR(event);
			break;
		}
		/* x86 sets up every CPU for its first event, so always keep one open. */
		if (previous)
			perf_event_release_kernel(previous);
		previous = event;
		err = note_cpu(cpu, event->pmu);
		if (err)
			break;
	}
	if (previous)
		perf_event_release_kernel(previous);
	if (!err)
		err = core_type_count ?: -ENODEV;
	mutex_unlock(&discovery_lock);
	return err;
}

/* Returns the core type whose PMU has this number, or -ENOENT. */
int percall_pmu_find(u32 sysfs_type)
{
	/* Pairs with the release in note_cpu(). */
	int type, count = smp_load_acquire(&core_type_count);

	for (type = 0; type < count; type++) {
		if (core_types[type].pmu->type == sysfs_type)
			return type;
	}
	return -ENOENT;
}

/* Returns this CPU's core type, or -1 if that is not known. */
int percall_pmu_here(void)
{
	return this_cpu_read(cpu_core_type);
}

/*
 * Opens a disabled event for the calling thread; with no @period, one that user mode can read.
 * Kernel counters cannot be grouped. Pinning keeps them on the PMU together, or fails visibly.
 */
struct perf_event *percall_pmu_open(int core_type, const struct percall_encoding *encoding,
				    u64 period, perf_overflow_handler_t handler, void *context)
{
	const struct core_type *core = &core_types[core_type];
	struct perf_event_attr attr = {
		.type = encoding->type,
		.size = sizeof(attr),
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.sample_period = period,
		.disabled = 1,
		.pinned = 1,
		.exclude_user = !(encoding->flags & PERCALL_EVENT_USER),
		.exclude_kernel = !(encoding->flags & PERCALL_EVENT_KERNEL),
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	struct perf_event *event;
	int err = 0;

	if (!period)
		percall_arch_readable(&attr);
	if (encoding->type == PERCALL_TYPE_RAW)
		attr.type = core->pmu->type;
	else
		err = percall_arch_direct(&attr, core->pmu, core->cpu);
	event = err ? ERR_PTR(err)
		    : perf_event_create_kernel_counter(&attr, -1, current, handler, context);

	/* The drivers disagree on what to say of a generic event that they do not have. */
	if (event == ERR_PTR(-EINVAL) && encoding->type != PERCALL_TYPE_RAW)
		return ERR_PTR(-ENOENT);
	if (!IS_ERR(event) && event->pmu != core->pmu) {
		perf_event_release_kernel(event);
		return ERR_PTR(-ENOENT);
	}
	return event;
}
