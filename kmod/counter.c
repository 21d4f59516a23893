// SPDX-License-Identifier: GPL-2.0
/* The counters behind the slots: their perf events, values and overflow signals. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch.h"
#include "percall.h"

#define for_each_core_type(type, counter) \
	for_each_set_bit(type, &(counter)->core_types, PERCALL_MAX_CORE_TYPES)

/* Marks an event as ours. perf never calls it, since the event has no period. */
static void counting_handler(struct perf_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
}

/* Returns the counter that @event counts for, or NULL if it is anyone else's. */
struct percall_counter *percall_counter_of(struct perf_event *event)
{
	return event->overflow_handler == counting_handler ? event->overflow_handler_context : NULL;
}

/* May run in NMI context, where no signal can be sent. */
static void alarm_handler(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct percall_counter *counter = event->overflow_handler_context;
	struct percall_set *set = counter->group->set;

	/* A signal that was raised inside exec would be delivered to the new program. */
	if (READ_ONCE(set->ended) || set->task->in_execve)
		return;
	WRITE_ONCE(set->page->overflows[counter->slot], ++counter->overflows);
	irq_work_queue(&counter->signal_work);
}

static void send_signal(struct irq_work *work)
{
	struct percall_counter *counter = container_of(work, struct percall_counter, signal_work);
	struct percall_set *set = counter->group->set;
	struct kernel_siginfo info;

	if (READ_ONCE(set->ended))
		return;
	clear_siginfo(&info);
	info.si_signo = counter->signal;
	info.si_code = SI_QUEUE; /* so that RLIMIT_SIGPENDING bounds the queue */
	info.si_int = counter->slot;
	send_sig_info(counter->signal, &info, set->task);
}

/* Lets the process use rdpmc, as mapping the event's own page would. */
static int allow_user_reads(struct perf_event *event, struct mm_struct *mm)
{
	if (!(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return -ENOEXEC;
	if (!event->pmu->event_mapped)
		return 0;
	if (mmap_write_lock_killable(mm))
		return -EINTR;
	event->pmu->event_mapped(event, mm);
	mmap_write_unlock(mm);
	return 0;
}

static int open_core_type(struct percall_counter *counter, int type,
			  const struct percall_encoding *encoding)
{
	struct percall_group *group = counter->group;
	size_t bytes = (encoding->period ? 2 : 1) * sizeof(struct perf_event);
	struct perf_event *event;
	int err;

	if (counter->core_types & BIT(type))
		return -EINVAL;
	err = percall_account_charge(group->set->account, bytes);
	if (err)
		return err;
	group->charge += bytes;

	event = percall_pmu_open(type, encoding, 0, counting_handler, counter);
	if (IS_ERR(event))
		return PTR_ERR(event);
	err = allow_user_reads(event, group->set->mm);
	if (err) {
		perf_event_release_kernel(event);
		return err;
	}
	counter->events[type] = event;
	counter->core_types |= BIT(type);
	if (!encoding->period)
		return 0;

	event = percall_pmu_open(type, encoding, encoding->period, alarm_handler, counter);
	if (IS_ERR(event))
		return PTR_ERR(event);
	counter->alarms[type] = event;
	return 0;
}

static int open_hardware(struct percall_counter *counter, const struct percall_encoding *encoding,
			 int core_type_count)
{
	int type, err = 0;

	if (encoding->pmu) {
		type = percall_pmu_find(encoding->pmu);
		counter->partial = true;
		return type < 0 ? type : open_core_type(counter, type, encoding);
	}
	for (type = 0; type < core_type_count && !err; type++)
		err = open_core_type(counter, type, encoding);
	return err;
}

static int add_encoding(struct percall_group *group, const struct percall_encoding *encoding,
			int core_type_count)
{
	struct percall_counter *counter;

	if (!(encoding->flags & PERCALL_EVENT_JOIN))
		group->count++;
	counter = &group->counters[group->count - 1];
	counter->group = group;
	counter->slot = group->count - 1;
	counter->signal = encoding->signal;
	init_irq_work(&counter->signal_work, send_signal);

	switch (encoding->type) {
	case PERCALL_TYPE_TICKS:
		counter->kind = PERCALL_KIND_TICKS;
		group->switch_slots |= BIT(counter->slot);
		return 0;
	case PERCALL_TYPE_SOFTWARE:
		counter->kind = PERCALL_KIND_SOFTWARE;
		counter->software = encoding->config;
		group->software_slots |= BIT(counter->slot);
		group->switch_slots |= BIT(counter->slot);
		return 0;
	default:
		counter->kind = PERCALL_KIND_HARDWARE;
		group->hardware_slots |= BIT(counter->slot);
		if (encoding->pmu)
			group->switch_slots |= BIT(counter->slot);
		return open_hardware(counter, encoding, core_type_count);
	}
}

/* Returns a group of stopped counters for the calling thread. */
struct percall_group *percall_group_create(struct percall_set *set,
					   const struct percall_request *request)
{
	struct percall_group *group;
	size_t bytes = struct_size(group, counters, request->slot_count);
	int core_type_count = request->hardware_encodings ? percall_pmu_discover() : 0;
	unsigned int i;
	int err;

	if (core_type_count < 0)
		return ERR_PTR(core_type_count);
	err = percall_account_charge(set->account, bytes);
	if (err)
		return ERR_PTR(err);
	group = kzalloc(bytes, GFP_KERNEL_ACCOUNT);
	if (!group) {
		percall_account_refund(set->account, bytes);
		return ERR_PTR(-ENOMEM);
	}
	group->set = set;
	group->charge = bytes;

	for (i = 0; i < request->config.count; i++) {
		err = add_encoding(group, &request->encodings[i], core_type_count);
		if (err) {
			percall_group_destroy(group);
			return ERR_PTR(err);
		}
	}
	return group;
}

/*
 * @group must no longer be its set's, so that no new hook looks into it. One that is under way has
 * interrupts off: an event on its CPU cannot be released under it, and memory outlasts it by RCU.
 */
void percall_group_destroy(struct percall_group *group)
{
	struct percall_set *set = group->set;
	unsigned int slot, type;

	for (slot = 0; slot < group->count; slot++) {
		struct percall_counter *counter = &group->counters[slot];

		for_each_core_type(type, counter) {
			struct perf_event *event = counter->events[type];

			if (counter->alarms[type])
				perf_event_release_kernel(counter->alarms[type]);
			if (event->pmu->event_unmapped)
				event->pmu->event_unmapped(event, set->mm);
			perf_event_release_kernel(event);
		}
		if (counter->signal)
			irq_work_sync(&counter->signal_work);
	}
	percall_account_refund(set->account, group->charge);
	kfree_rcu(group, rcu);
}

static bool event_evicted(const struct perf_event *event)
{
	return event && READ_ONCE(event->state) <= PERF_EVENT_STATE_ERROR;
}

bool percall_counter_evicted(const struct percall_counter *counter)
{
	unsigned int type;

	for_each_core_type(type, counter) {
		if (event_evicted(counter->events[type]) || event_evicted(counter->alarms[type]))
			return true;
	}
	return false;
}

static u64 read_source(struct percall_counter *counter)
{
	struct percall_page *page = counter->group->set->page;
	u64 count = 0, enabled_ns, running_ns;
	unsigned int type;

	switch (counter->kind) {
	case PERCALL_KIND_TICKS:
		preempt_disable();
		count = READ_ONCE(page->ticks_offset) + percall_arch_ticks();
		preempt_enable();
		break;
	case PERCALL_KIND_SOFTWARE:
		count = READ_ONCE(page->software[counter->software]);
		break;
	case PERCALL_KIND_HARDWARE:
		for_each_core_type(type, counter) {
			count += perf_event_read_value(counter->events[type], &enabled_ns,
						       &running_ns);
		}
		break;
	}
	return count;
}

u64 percall_counter_value(struct percall_counter *counter)
{
	return counter->bias + (counter->running ? read_source(counter) : 0);
}

static void each_event(struct percall_counter *counter, void (*action)(struct perf_event *))
{
	unsigned int type;

	for_each_core_type(type, counter) {
		action(counter->events[type]);
		if (counter->alarms[type])
			action(counter->alarms[type]);
	}
}

/* The caller of these three publishes the slot afterwards. */
void percall_counter_start(struct percall_counter *counter)
{
	if (!counter->running)
		counter->bias -= read_source(counter);
	counter->running = true;
	if (!counter->lost)
		each_event(counter, perf_event_enable);
}

void percall_counter_stop(struct percall_counter *counter)
{
	each_event(counter, perf_event_disable);
	counter->bias = percall_counter_value(counter);
	counter->running = false;
}

void percall_counter_reset(struct percall_counter *counter)
{
	unsigned int type;

	for_each_core_type(type, counter) {
		struct perf_event *alarm = counter->alarms[type];

		if (alarm)
			perf_event_period(alarm, alarm->attr.sample_period);
	}
	counter->bias -= percall_counter_value(counter);
	counter->overflows = 0;
	counter->lost = false;
}
