/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module's files share.
 *
 * A live set needs no lock: it is changed only by its own thread, and by hooks that run on that
 * thread's CPU. It is torn down after the thread has exited or called exec, or after the last
 * descriptor and mapping have gone; hooks that still see it then are RCU readers.
 */
#ifndef PERCALL_H
#define PERCALL_H

#include <linux/irq_work.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "percall_abi.h"

#define PERCALL_MAX_CORE_TYPES 8

/* Counted for every set; faults and interrupts are counted on request. */
#define PERCALL_SW_ALWAYS                                                                  \
	(BIT(PERCALL_SW_PREEMPTIONS) | BIT(PERCALL_SW_SLEEPS) | BIT(PERCALL_SW_SWITCHES) | \
	 BIT(PERCALL_SW_MIGRATIONS) |                                                      \
	 (IS_ENABLED(CONFIG_SCHED_INFO) ? BIT(PERCALL_SW_WAIT_NS) : 0))
#define PERCALL_SW_AVAILABLE \
	(PERCALL_SW_ALWAYS | BIT(PERCALL_SW_FAULTS) | BIT(PERCALL_SW_INTERRUPTS))

enum percall_kind {
	PERCALL_KIND_TICKS,
	PERCALL_KIND_SOFTWARE,
	PERCALL_KIND_HARDWARE,
};

/* What stands behind one slot. Its value is bias, plus its source's count while it is running. */
struct percall_counter {
	struct percall_group *group;
	unsigned int slot;
	enum percall_kind kind;
	enum percall_software software;
	bool running;
	bool lost;    /* some events went uncounted */
	bool partial; /* meant for some core types only */
	u64 bias;

	unsigned long core_types; /* those that have an entry in the arrays */
	struct perf_event *events[PERCALL_MAX_CORE_TYPES];
	/* Periods have events of their own: perf throttles those, and the count must not stop. */
	struct perf_event *alarms[PERCALL_MAX_CORE_TYPES];
	int signal;
	u64 overflows;
	struct irq_work signal_work;
};

/* The slots of one PERCALL_IOC_CONFIGURE. */
struct percall_group {
	struct percall_set *set;
	unsigned int count;
	unsigned long hardware_slots;
	unsigned long software_slots;
	unsigned long switch_slots; /* those to publish when the thread gets a CPU */
	size_t charge;
	struct rcu_head rcu;
	struct percall_counter counters[];
};

enum percall_hook {
	PERCALL_HOOK_THREADS,
	PERCALL_HOOK_FAULTS,
	PERCALL_HOOK_INTERRUPTS,
	PERCALL_HOOK_PMU,
	PERCALL_HOOK_COUNT
};

struct percall_set {
	struct hlist_node node;
	struct task_struct *task;
	struct percall_page *page;
	struct percall_group __rcu *group;
	bool ended;
	bool changing; /* an ioctl is moving counters, so one that is off the PMU is not lost */

	/* As of the last switch. */
	int cpu;
	u64 ticks;
	u64 run_delay_ns;
	unsigned long nvcsw, nivcsw;

	struct kref files;
	struct mm_struct *mm;
	struct perf_event *faults;
	unsigned long hooks;
	struct percall_account *account;
	raw_spinlock_t end_lock; /* so that retire_work is never queued after its cancelling */
	struct work_struct retire_work;
	struct rcu_head rcu;
};

/* config.c */
struct percall_request {
	struct percall_config config;
	unsigned int slot_count;
	unsigned int hardware_encodings;
	struct percall_encoding encodings[PERCALL_MAX_ENCODINGS];
};

int percall_request_read(struct percall_request *request, const void __user *from);
bool percall_privileged(void);

/* counter.c */
struct percall_group *percall_group_create(struct percall_set *set,
					   const struct percall_request *request);
void percall_group_destroy(struct percall_group *group);
struct percall_counter *percall_counter_of(struct perf_event *event);
bool percall_counter_evicted(const struct percall_counter *counter);
u64 percall_counter_value(struct percall_counter *counter);
void percall_counter_start(struct percall_counter *counter);
void percall_counter_stop(struct percall_counter *counter);
void percall_counter_reset(struct percall_counter *counter);

/* device.c */
extern struct miscdevice percall_device;

/* hooks.c */
int percall_hooks_init(void);
void percall_hooks_exit(void);
int percall_hook_get(struct percall_set *set, enum percall_hook hook);
int percall_hooks_attach(struct percall_set *set);
struct percall_set *percall_hooks_find(u64 id);
void percall_hooks_detach(struct percall_set *set);

/* page.c: all of these run on the thread's CPU, with interrupts off. */
void percall_page_begin(struct percall_set *set);
void percall_page_end(struct percall_set *set, enum percall_state state);
void percall_page_switch_out(struct percall_set *set);
void percall_page_switch_in(struct percall_set *set);
void percall_page_count(struct percall_set *set, enum percall_software which);
void percall_page_publish(struct percall_counter *counter);
void percall_page_publish_all(struct percall_set *set);

/* pmu.c */
int percall_pmu_discover(void);
int percall_pmu_find(u32 sysfs_type);
int percall_pmu_here(void);
struct perf_event *percall_pmu_open(int core_type, const struct percall_encoding *encoding,
				    u64 period, perf_overflow_handler_t handler, void *context);

/* quota.c */
struct percall_account *percall_account_open(size_t bytes);
int percall_account_charge(struct percall_account *account, size_t bytes);
void percall_account_refund(struct percall_account *account, size_t bytes);

/* set.c: all but percall_set_put() are for the set's own thread. */
struct percall_set *percall_set_create(void);
void percall_set_put(struct percall_set *set);
void percall_set_end(struct percall_set *set, enum percall_state state);
int percall_set_configure(struct percall_set *set, const struct percall_request *request);
int percall_set_control(struct percall_set *set, unsigned int command, u32 slots);
void percall_set_read(struct percall_set *set, struct percall_values *values);

#endif
