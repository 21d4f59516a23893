/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each architecture provides:
 *
 * PERCALL_ARCH_VECTORS     the interrupts that irq_handler_entry does not see
 * percall_arch_ticks()     the clock that user mode reads, and percall_arch_tick_hz() its rate
 * percall_arch_readable()  makes an event one that user mode can read
 * percall_arch_direct()    aims a generic event at @pmu, of which @cpu is one of the CPUs
 * percall_arch_portable()  whether reading counter @index is safe on every CPU
 */
#ifndef PERCALL_ARCH_H
#define PERCALL_ARCH_H

#include <linux/perf_event.h>

#if defined(CONFIG_X86_64)
#include "arch_x86_64.h"
#elif defined(CONFIG_ARM64)
#include "arch_arm64.h"
#else
#error "percall runs on x86-64 and arm64"
#endif

#endif
