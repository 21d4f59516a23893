// SPDX-License-Identifier: GPL-2.0
/*
 * Where the kernel calls the module. Each hook is armed only while a set needs it, so a module
 * with no users costs nothing.
 *
 * Switches come from a tracepoint. Preempt notifiers would spare other threads a lookup, but they
 * exist only with KVM, and only the thread itself can safely remove one.
 */
#include <linux/binfmts.h>
#include <linux/hashtable.h>
#include <linux/interrupt.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>

#include "arch.h"
#include "compat.h"
#include "percall.h"

/* Arming patches kernel text, which takes milliseconds; outlast a gap between two users. */
#define DISARM_DELAY HZ
#define SETS_HASH_BITS 12

static DEFINE_MUTEX(hooks_lock);
static DEFINE_HASHTABLE(sets, SETS_HASH_BITS);
static u64 last_id;

/* An ended set's task pointer is stale, and may equal a new task's. */
#define for_each_set_of(set, thread)                                                 \
	hlist_for_each_entry_rcu(set, &sets[hash_ptr(thread, SETS_HASH_BITS)], node, \
				 lockdep_is_held(&hooks_lock))                       \
		if (set->task != (thread) || READ_ONCE(set->ended)) {                \
		} else

/* This runs with interrupts off, which holds off RCU. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct percall_set *set;

	for_each_set_of(set, prev)
		percall_page_switch_out(set);
	for_each_set_of(set, next)
		percall_page_switch_in(set);
}

static void count_for_current(enum percall_software which)
{
	struct percall_set *set;
	unsigned long flags;

	local_irq_save(flags);
	for_each_set_of(set, current) {
		if (set->page->watched & BIT(which))
			percall_page_count(set, which);
	}
	local_irq_restore(flags);
}

static void __maybe_unused on_vector(void *data, int vector)
{
	count_for_current(PERCALL_SW_INTERRUPTS);
}

static void on_irq(void *data, int irq, struct irqaction *action)
{
	count_for_current(PERCALL_SW_INTERRUPTS);
}

/* The same faults as perf counts: those on the thread's memory that the kernel may handle. */
static void on_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (address < TASK_SIZE_MAX && !pagefault_disabled())
		count_for_current(PERCALL_SW_FAULTS);
}

static void end_sets(enum percall_state state)
{
	struct percall_set *set;
	unsigned long flags;

	local_irq_save(flags);
	for_each_set_of(set, current)
		percall_set_end(set, state);
	local_irq_restore(flags);
}

/* Every exec, so that nobody who kept the page or a descriptor can watch a setuid program. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	end_sets(PERCALL_STATE_EXECED);
}

static void on_exit(void *data, PERCALL_EXIT_PARAMETERS(task))
{
	end_sets(PERCALL_STATE_EXITED);
}

/*
 * perf moves and reloads counters without any context switch, and tells nobody except by updating
 * the event's own user page. Our events have none, but the call is made all the same.
 */
static void on_update_userpage(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
	struct perf_event *event = (struct perf_event *)percall_first_argument(fregs);
	struct percall_counter *counter = percall_counter_of(event);

	if (counter)
		percall_page_publish(counter);
}

/* While a permanent one is registered, kernel.ftrace_enabled cannot be cleared. */
static struct ftrace_ops userpage_ops = {
	.func = on_update_userpage,
	.flags = FTRACE_OPS_FL_PERMANENT | PERCALL_FTRACE_FLAGS,
};

#define VECTOR_PROBE(vector) { #vector "_entry", PERCALL_HOOK_INTERRUPTS, on_vector },

static struct probe {
	const char *name;
	enum percall_hook hook;
	void *function;
	bool required;
	struct tracepoint *tracepoint; /* NULL if this kernel lacks it */
} probes[] = {
	/* clang-format off */
	{ "sched_switch", PERCALL_HOOK_THREADS, on_switch, .required = true },
	{ "sched_process_exec", PERCALL_HOOK_THREADS, on_exec, .required = true },
	{ "sched_process_exit", PERCALL_HOOK_THREADS, on_exit, .required = true },
	{ "page_fault_user", PERCALL_HOOK_FAULTS, on_fault },
	{ "page_fault_kernel", PERCALL_HOOK_FAULTS, on_fault },
	{ "irq_handler_entry", PERCALL_HOOK_INTERRUPTS, on_irq, .required = true },
	PERCALL_ARCH_VECTORS(VECTOR_PROBE)
	/* clang-format on */
};

static struct {
	unsigned long users;
	bool armed;
} hooks[PERCALL_HOOK_COUNT];

static void unregister_probes(enum percall_hook hook, unsigned int count)
{
	while (count--) {
		struct probe *probe = &probes[count];

		if (probe->tracepoint && probe->hook == hook)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
	}
}

static int arm(enum percall_hook hook)
{
	int err = -ENOENT;
	unsigned int i;

	if (hook == PERCALL_HOOK_PMU)
		return register_ftrace_function(&userpage_ops) ? -EBUSY : 0;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		struct probe *probe = &probes[i];

		if (!probe->tracepoint || probe->hook != hook)
			continue;
		err = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
		if (err) {
			unregister_probes(hook, i);
			break;
		}
	}
	return err;
}

static void disarm_unused(struct work_struct *work)
{
	enum percall_hook hook;

	mutex_lock(&hooks_lock);
	for (hook = 0; hook < PERCALL_HOOK_COUNT; hook++) {
		if (!hooks[hook].armed || hooks[hook].users)
			continue;
		if (hook == PERCALL_HOOK_PMU)
			unregister_ftrace_function(&userpage_ops);
		else
			unregister_probes(hook, ARRAY_SIZE(probes));
		hooks[hook].armed = false;
	}
	mutex_unlock(&hooks_lock);
}

static DECLARE_DELAYED_WORK(disarm_work, disarm_unused);

/* Keeps @hook armed until percall_hooks_detach(). Fails with ENOENT if it has no tracepoint. */
int percall_hook_get(struct percall_set *set, enum percall_hook hook)
{
	int err = 0;

	if (set->hooks & BIT(hook))
		return 0;
	mutex_lock(&hooks_lock);
	if (!hooks[hook].armed)
		err = arm(hook);
	if (!err) {
		hooks[hook].armed = true;
		hooks[hook].users++;
		set->hooks |= BIT(hook);
	}
	mutex_unlock(&hooks_lock);
	return err;
}

/* Starts following the calling thread. */
int percall_hooks_attach(struct percall_set *set)
{
	int err = percall_hook_get(set, PERCALL_HOOK_THREADS);
	struct percall_set *other;
	unsigned int count = 0;

	if (err)
		return err;
	mutex_lock(&hooks_lock);
	/* Each set adds to the thread's switches, which run under the run queue's lock. */
	for_each_set_of(other, current)
		count++;
	if (count < PERCALL_MAX_THREAD_SETS) {
		set->page->id = ++last_id;
		local_irq_disable();
		percall_page_begin(set);
		hlist_add_head_rcu(&set->node, &sets[hash_ptr(current, SETS_HASH_BITS)]);
		local_irq_enable();
	} else {
		err = -EDQUOT;
	}
	mutex_unlock(&hooks_lock);
	return err;
}

/* Returns a new reference to the calling thread's set with this id, or NULL. */
struct percall_set *percall_hooks_find(u64 id)
{
	struct percall_set *set, *found = NULL;

	rcu_read_lock();
	for_each_set_of(set, current) {
		if (set->page->id == id && kref_get_unless_zero(&set->files))
			found = set;
	}
	rcu_read_unlock();
	return found;
}

void percall_hooks_detach(struct percall_set *set)
{
	unsigned int hook;

	mutex_lock(&hooks_lock);
	hlist_del_init_rcu(&set->node);
	for_each_set_bit(hook, &set->hooks, PERCALL_HOOK_COUNT) {
		if (!--hooks[hook].users)
			mod_delayed_work(system_long_wq, &disarm_work, DISARM_DELAY);
	}
	mutex_unlock(&hooks_lock);
}

/* These tracepoints are not exported by name. */
static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!strcmp(tracepoint->name, probes[i].name))
			probes[i].tracepoint = tracepoint;
	}
}

int percall_hooks_init(void)
{
	unsigned int i;
	int err;

	/* These compile to nothing, but fail to if a kernel changes a tracepoint's arguments. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_irq_handler_entry(on_irq);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (probes[i].required && !probes[i].tracepoint) {
			pr_err("percall: this kernel has no %s tracepoint\n", probes[i].name);
			return -ENOENT;
		}
	}
	err = ftrace_set_filter_ip(&userpage_ops, (unsigned long)perf_event_update_userpage, 0, 0);
	if (err) {
		pr_err("percall: cannot trace perf_event_update_userpage: error %d\n", err);
		ftrace_free_filter(&userpage_ops);
	}
	return err;
}

void percall_hooks_exit(void)
{
	cancel_delayed_work_sync(&disarm_work);
	disarm_unused(NULL);
	tracepoint_synchronize_unregister();
	ftrace_free_filter(&userpage_ops);
}
