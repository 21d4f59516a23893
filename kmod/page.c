// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the page true. Its one reader is the thread that these functions have interrupted, or that
 * is off the CPU, so they need no barriers: a change of the sequence number sends it round again.
 */
#include <linux/sched/clock.h>

#include "arch.h"
#include "percall.h"

static u32 advance(struct percall_page *page)
{
	u32 sequence = READ_ONCE(page->sequence) + 1;

	WRITE_ONCE(page->sequence, sequence);
	barrier();
	return sequence;
}

/* Interrupts are off, which holds off RCU. */
static struct percall_group *group_of(struct percall_set *set)
{
	return rcu_dereference_sched(set->group);
}

static bool on_pmu(const struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE && !(event->hw.state & PERF_HES_STOPPED);
}

/* Adds @event's count to the slot and returns its index. */
static int describe_event(struct percall_slot *slot, struct perf_event *event)
{
	int index = event->pmu->event_idx(event);
	u64 count;

	/* An NMI for another event may fold the counter into count, and not tell us. */
	do {
		slot->start = local64_read(&event->hw.prev_count);
		count = local64_read(&event->count);
	} while (slot->start != local64_read(&event->hw.prev_count));
	slot->offset += count;

	/* The driver's period for a counting event is half the counter's range. */
	slot->mask = event->hw.sample_period << 1 | 1;
	if (!index || percall_arch_portable(event, index))
		return index;
	slot->guarded_index = index;
	return PERCALL_INDEX_GUARDED;
}

static int describe_hardware(struct percall_slot *slot, const struct percall_counter *counter)
{
	int index = PERCALL_INDEX_INVALID, here = percall_pmu_here();
	unsigned long types;

	if (counter->partial && here >= 0 && !(counter->core_types & BIT(here)))
		index = PERCALL_INDEX_MEMORY;
	for (types = counter->core_types; types; types &= types - 1) {
		struct perf_event *event = counter->events[__ffs(types)];

		if (on_pmu(event))
			index = describe_event(slot, event);
		else
			slot->offset += local64_read(&event->count);
	}
	return index;
}

static int describe(struct percall_slot *slot, const struct percall_counter *counter,
		    const struct percall_page *page)
{
	slot->offset = counter->bias;
	if (counter->lost)
		return PERCALL_INDEX_INVALID;
	if (!counter->running)
		return PERCALL_INDEX_MEMORY;

	switch (counter->kind) {
	case PERCALL_KIND_TICKS:
		slot->offset += page->ticks_offset;
		return PERCALL_INDEX_TICKS;
	case PERCALL_KIND_SOFTWARE:
		slot->offset += page->software[counter->software];
		return PERCALL_INDEX_MEMORY;
	default:
		return describe_hardware(slot, counter);
	}
}

/* Also runs in NMI context, on top of itself; the outer call then does its work again. */
void percall_page_publish(struct percall_counter *counter)
{
	struct percall_set *set = counter->group->set;
	struct percall_page *page = set->page;
	struct percall_slot *slot = &page->slots[counter->slot];
	u32 sequence;

	if (READ_ONCE(set->ended) || counter->group != rcu_access_pointer(set->group))
		return;
	do {
		sequence = advance(page);
		slot->index = describe(slot, counter, page);
		barrier();
	} while (READ_ONCE(page->sequence) != sequence);
}

static void publish_slots(struct percall_group *group, unsigned long slots)
{
	for (; slots; slots &= slots - 1)
		percall_page_publish(&group->counters[__ffs(slots)]);
}

void percall_page_publish_all(struct percall_set *set)
{
	struct percall_group *group = group_of(set);
	struct percall_page *page = set->page;
	unsigned int count = group ? group->count : 0, slot;

	advance(page);
	page->slot_count = count;
	page->running = 0;
	for (slot = 0; slot < count; slot++) {
		struct percall_counter *counter = &group->counters[slot];

		percall_page_publish(counter);
		page->overflows[slot] = counter->overflows;
		if (counter->running)
			page->running |= BIT(slot);
	}
	for (; slot < PERCALL_MAX_SLOTS; slot++) {
		page->slots[slot] = (struct percall_slot){};
		page->overflows[slot] = 0;
	}
}

static u64 run_delay_ns(const struct task_struct *task)
{
#ifdef CONFIG_SCHED_INFO
	return task->sched_info.run_delay;
#else
	return 0;
#endif
}

/* The scheduler adds the wait that is just ending to run_delay only after its tracepoint. */
static u64 unbooked_delay_ns(const struct task_struct *task)
{
#ifdef CONFIG_SCHED_INFO
	if (task->sched_info.last_queued)
		return max_t(s64, local_clock() - task->sched_info.last_queued, 0);
#endif
	return 0;
}

void percall_page_begin(struct percall_set *set)
{
	struct percall_page *page = set->page;

	set->cpu = smp_processor_id();
	set->nvcsw = current->nvcsw;
	set->nivcsw = current->nivcsw;
	page->abi = PERCALL_ABI;
	page->state = PERCALL_STATE_LIVE;
	page->watched = PERCALL_SW_ALWAYS;
	page->ticks_offset = -percall_arch_ticks();
	advance(page);
}

/* The set has been marked as ended, so nothing publishes again. */
void percall_page_end(struct percall_set *set, enum percall_state state)
{
	struct percall_page *page = set->page;
	unsigned int slot;

	advance(page);
	page->state = state;
	for (slot = 0; slot < PERCALL_MAX_SLOTS; slot++)
		page->slots[slot].index = PERCALL_INDEX_INVALID;
}

/*
 * perf has yet to take the counters off the PMU, so one that is not there has missed events. Each
 * slot stays invalid until perf puts it back: if the hook on perf ever fell silent, reads would
 * fail.
 */
static void suspend_hardware(struct percall_set *set, struct percall_group *group)
{
	unsigned long slots;

	for (slots = group->hardware_slots; slots; slots &= slots - 1) {
		struct percall_counter *counter = &group->counters[__ffs(slots)];
		struct percall_slot *slot = &set->page->slots[counter->slot];

		if (!counter->running)
			continue;
		if (!set->changing && (slot->index == PERCALL_INDEX_INVALID ||
				       (counter->signal && percall_counter_evicted(counter))))
			counter->lost = true;
		slot->index = PERCALL_INDEX_INVALID;
	}
}

void percall_page_switch_out(struct percall_set *set)
{
	struct percall_group *group = group_of(set);
	struct task_struct *task = set->task;
	u64 *software = set->page->software;

	set->ticks = set->page->ticks_offset + percall_arch_ticks();
	set->run_delay_ns = run_delay_ns(task);
	software[PERCALL_SW_SLEEPS] = task->nvcsw - set->nvcsw;
	software[PERCALL_SW_PREEMPTIONS] = task->nivcsw - set->nivcsw;
	software[PERCALL_SW_SWITCHES]++;
	if (group)
		suspend_hardware(set, group);
}

void percall_page_switch_in(struct percall_set *set)
{
	struct percall_group *group = group_of(set);
	struct percall_page *page = set->page;
	int cpu = smp_processor_id();

	advance(page);
	page->software[PERCALL_SW_WAIT_NS] +=
		run_delay_ns(set->task) - set->run_delay_ns + unbooked_delay_ns(set->task);
	page->software[PERCALL_SW_MIGRATIONS] += cpu != set->cpu;
	set->cpu = cpu;
	/* Taken afresh on each CPU, so their clocks need not agree. */
	page->ticks_offset = set->ticks - percall_arch_ticks();
	if (group)
		publish_slots(group, group->switch_slots);
}

void percall_page_count(struct percall_set *set, enum percall_software which)
{
	struct percall_group *group = group_of(set);

	advance(set->page);
	set->page->software[which]++;
	if (group)
		publish_slots(group, group->software_slots);
}
