// SPDX-License-Identifier: GPL-2.0
/* A set's life, and what its thread can ask of it. */
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "percall.h"

/* The set, its page, and the event for faults with the context that perf gives the thread. */
#define SET_CHARGE                                                            \
	(sizeof(struct percall_set) + PAGE_SIZE + sizeof(struct perf_event) + \
	 sizeof(struct perf_event_context))

#define for_each_slot(slot, mask) for_each_set_bit(slot, &(mask), PERCALL_MAX_SLOTS)

static struct percall_group *own_group(struct percall_set *set)
{
	return rcu_dereference_protected(set->group, set->task == current || set->ended);
}

/* Gives back all but the page, which may still be mapped. */
static void retire(struct percall_set *set)
{
	struct percall_group *group = own_group(set);

	if (!set->mm)
		return;
	RCU_INIT_POINTER(set->group, NULL);
	if (group)
		percall_group_destroy(group);
	if (set->faults)
		perf_event_release_kernel(set->faults);
	percall_hooks_detach(set);
	mmdrop(set->mm);
	set->mm = NULL;
	/* A hook that still uses the task runs on its CPU, so this is not the last reference. */
	put_task_struct(set->task);
}

static void retire_work(struct work_struct *work)
{
	retire(container_of(work, struct percall_set, retire_work));
}

static void free_set(struct rcu_head *rcu)
{
	struct percall_set *set = container_of(rcu, struct percall_set, rcu);

	free_page((unsigned long)set->page);
	kfree(set);
}

static void destroy(struct kref *files)
{
	struct percall_set *set = container_of(files, struct percall_set, files);

	raw_spin_lock_irq(&set->end_lock);
	WRITE_ONCE(set->ended, true);
	raw_spin_unlock_irq(&set->end_lock);
	cancel_work_sync(&set->retire_work);
	retire(set);
	percall_account_refund(set->account, SET_CHARGE);
	call_rcu(&set->rcu, free_set);
}

/* Any thread may be the one that drops the last reference. The PMU is then free at once. */
void percall_set_put(struct percall_set *set)
{
	kref_put(&set->files, destroy);
}

/* At exit and exec, with interrupts off. */
void percall_set_end(struct percall_set *set, enum percall_state state)
{
	raw_spin_lock(&set->end_lock);
	if (!set->ended) {
		WRITE_ONCE(set->ended, true);
		percall_page_end(set, state);
		schedule_work(&set->retire_work);
	}
	raw_spin_unlock(&set->end_lock);
}

/* Returns a set with no slots, for the calling thread. */
struct percall_set *percall_set_create(void)
{
	struct percall_account *account = percall_account_open(SET_CHARGE);
	struct percall_set *set;
	int err;

	if (IS_ERR(account))
		return ERR_CAST(account);
	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set) {
		percall_account_refund(account, SET_CHARGE);
		return ERR_PTR(-ENOMEM);
	}
	kref_init(&set->files);
	set->account = account;
	set->task = get_task_struct(current);
	set->mm = current->mm;
	mmgrab(set->mm);
	raw_spin_lock_init(&set->end_lock);
	INIT_WORK(&set->retire_work, retire_work);

	set->page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	err = set->page ? percall_hooks_attach(set) : -ENOMEM;
	if (err) {
		percall_set_put(set);
		return ERR_PTR(err);
	}
	return set;
}

static void on_fault(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct percall_set *set = event->overflow_handler_context;
	unsigned long flags;

	local_irq_save(flags);
	if (!READ_ONCE(set->ended))
		percall_page_count(set, PERCALL_SW_FAULTS);
	local_irq_restore(flags);
}

/*
 * Faults that the kernel takes on the thread's memory count too, as they do for getrusage(). A
 * perf event adds thousands of instructions to each switch, so it is only for an architecture that
 * has no tracepoint for faults.
 */
static int watch_faults(struct percall_set *set)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1, /* perf never throttles a software event with this period */
		.pinned = 1,
	};
	struct perf_event *event;
	int err;

	if (set->faults)
		return 0;
	err = percall_hook_get(set, PERCALL_HOOK_FAULTS);
	if (err != -ENOENT)
		return err;
	event = perf_event_create_kernel_counter(&attr, -1, current, on_fault, set);
	if (IS_ERR(event))
		return PTR_ERR(event);
	set->faults = event;
	return 0;
}

static int watch(struct percall_set *set, u32 wanted)
{
	int err = 0;

	if (wanted & BIT(PERCALL_SW_INTERRUPTS))
		err = percall_hook_get(set, PERCALL_HOOK_INTERRUPTS);
	if (!err && wanted & BIT(PERCALL_SW_FAULTS))
		err = watch_faults(set);
	if (!err)
		set->page->watched |= wanted & PERCALL_SW_AVAILABLE;
	return err;
}

static unsigned long all_slots(const struct percall_group *group)
{
	return BIT(group->count) - 1;
}

static unsigned long running_slots(const struct percall_group *group)
{
	unsigned long slots = 0;
	unsigned int slot;

	for (slot = 0; slot < group->count; slot++)
		slots |= (unsigned long)group->counters[slot].running << slot;
	return slots;
}

/* Returns the running slots that are not counting, though they have not been marked as lost. */
static unsigned long refresh(struct percall_set *set)
{
	struct percall_group *group = own_group(set);
	unsigned long failed = 0;
	unsigned int slot;

	local_irq_disable();
	percall_page_publish_all(set);
	for (slot = 0; group && slot < group->count; slot++) {
		struct percall_counter *counter = &group->counters[slot];

		if (counter->running && !counter->lost &&
		    (set->page->slots[slot].index == PERCALL_INDEX_INVALID ||
		     percall_counter_evicted(counter)))
			failed |= BIT(slot);
	}
	local_irq_enable();
	return failed;
}

/* Enabling an event again erases perf's note that it was evicted, so take our own first. */
static void note_losses(struct percall_set *set)
{
	unsigned long failed = refresh(set);
	unsigned int slot;

	for_each_slot(slot, failed)
		own_group(set)->counters[slot].lost = true;
	if (failed)
		refresh(set);
}

static void begin_change(struct percall_set *set)
{
	note_losses(set);
	WRITE_ONCE(set->changing, true);
}

static void end_change(struct percall_set *set)
{
	note_losses(set);
	WRITE_ONCE(set->changing, false);
}

static void each_slot(struct percall_group *group, unsigned long slots,
		      void (*action)(struct percall_counter *))
{
	unsigned int slot;

	for_each_slot(slot, slots)
		action(&group->counters[slot]);
}

/* Starts all of @slots or none. */
static int start(struct percall_set *set, unsigned long slots)
{
	struct percall_group *group = own_group(set);
	unsigned long before = running_slots(group), failed;
	unsigned int slot;
	int err = -ENOEXEC; /* on the PMU, but with no index for user mode */

	each_slot(group, slots, percall_counter_start);
	failed = refresh(set);
	if (!failed)
		return 0;

	for_each_slot(slot, failed) {
		if (percall_counter_evicted(&group->counters[slot]))
			err = -ENOSPC;
	}
	each_slot(group, slots & ~before, percall_counter_stop);
	/* perf places pinned events oldest first, so a newcomer may have pushed these out. */
	each_slot(group, before, percall_counter_start);
	return err;
}

int percall_set_configure(struct percall_set *set, const struct percall_request *request)
{
	struct percall_group *old = own_group(set), *new;
	unsigned long was_running = old ? running_slots(old) : 0;
	int err;

	new = percall_group_create(set, request);
	if (IS_ERR(new))
		return PTR_ERR(new);
	err = new->hardware_slots ? percall_hook_get(set, PERCALL_HOOK_PMU) : 0;
	if (!err)
		err = watch(set, request->config.watch);
	if (err) {
		percall_group_destroy(new);
		return err;
	}

	begin_change(set);
	each_slot(old, was_running, percall_counter_stop);
	rcu_assign_pointer(set->group, new);
	err = start(set, all_slots(new) & ~request->config.stopped);
	if (err) {
		rcu_assign_pointer(set->group, old);
		each_slot(old, was_running, percall_counter_start);
	}
	end_change(set);

	if (err)
		percall_group_destroy(new);
	else if (old)
		percall_group_destroy(old);
	return err;
}

int percall_set_control(struct percall_set *set, unsigned int command, u32 slots)
{
	struct percall_group *group = own_group(set);
	int err = 0;

	if (slots == PERCALL_ALL_SLOTS)
		slots = all_slots(group);
	if (slots & ~all_slots(group))
		return -ERANGE;

	begin_change(set);
	switch (command) {
	case PERCALL_IOC_START:
		err = start(set, slots);
		break;
	case PERCALL_IOC_STOP:
		each_slot(group, slots, percall_counter_stop);
		break;
	case PERCALL_IOC_RESET:
		each_slot(group, slots, percall_counter_reset);
		err = start(set, slots & running_slots(group));
		break;
	}
	end_change(set);
	return err;
}

void percall_set_read(struct percall_set *set, struct percall_values *values)
{
	struct percall_group *group = own_group(set);
	unsigned int slot;

	*values = (struct percall_values){ .slot_count = group->count };
	for (slot = 0; slot < group->count; slot++)
		values->values[slot] = percall_counter_value(&group->counters[slot]);
	note_losses(set);
	for (slot = 0; slot < group->count; slot++) {
		if (group->counters[slot].lost) {
			values->invalid |= BIT(slot);
			values->values[slot] = 0;
		}
	}
}
