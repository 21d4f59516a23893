/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernels that the module supports. */
#ifndef PERCALL_COMPAT_H
#define PERCALL_COMPAT_H

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "percall needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_TRACEPOINTS) || \
	!(defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS))
#error "percall needs CONFIG_PERF_EVENTS, CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE"
#endif

/* Linux 6.2 let ftrace callbacks read arguments without saving every register. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0) || !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define PERCALL_FTRACE_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define percall_first_argument(fregs) regs_get_kernel_argument(ftrace_get_regs(fregs), 0)
#else
#define PERCALL_FTRACE_FLAGS 0
#define percall_first_argument(fregs) ftrace_regs_get_argument(fregs, 0)
#endif

/* Linux 6.3 made vm_flags read-only. */
static inline void percall_vm_flags_mod(struct vm_area_struct *vma, unsigned long set,
					unsigned long clear)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#else
	vm_flags_mod(vma, set, clear);
#endif
}

/* Linux 6.16 added an argument to the sched_process_exit tracepoint. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
#define PERCALL_EXIT_PARAMETERS(task) struct task_struct *task
#else
#define PERCALL_EXIT_PARAMETERS(task) struct task_struct *task, bool group_dead
#endif

#endif
