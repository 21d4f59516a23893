// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An AMD-style core PMU for QEMU, driven by -icount: six 48-bit counters, of which the first four
 * also answer at the K7 addresses (AMD64 manual, volume 2, section 13.2). Instructions are exact,
 * cycles are three to an instruction, and every other event stays at zero.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "hw/i386/apic.h"
#include "sysemu/cpu-timers.h"

#define MSR_K7_BASE 0xc0010000 /* four controls, then four counters */
#define K7_COUNTERS 4
#define MSR_CORE_BASE 0xc0010200 /* control and counter in pairs */

#define COUNTER_MASK ((1ULL << 48) - 1)
#define CONTROL_EVENT 0xff
#define CONTROL_USER (1 << 16)
#define CONTROL_KERNEL (1 << 17)
#define CONTROL_INTERRUPT (1 << 20)
#define CONTROL_ENABLE (1 << 22)

#define EVENT_CYCLES 0x76
#define EVENT_INSTRUCTIONS 0xc0
#define CYCLES_PER_INSTRUCTION 3

/* Instructions left in this CPU's time slice. It only falls inside cpu_exec(). */
static int64_t slice_left(CPUState *cs)
{
	return cpu_neg(cs)->icount_decr.u16.low + cs->icount_extra;
}

/* What one instruction adds to counter @i at the current privilege level. */
static unsigned int rate(CPUX86State *env, int i)
{
	uint64_t level = env->hflags & HF_CPL_MASK ? CONTROL_USER : CONTROL_KERNEL;
	uint64_t control = env->pmu.ctl[i];

	if (!(control & CONTROL_ENABLE) || !(control & level))
		return 0;
	switch (control & CONTROL_EVENT) {
	case EVENT_INSTRUCTIONS:
		return 1;
	case EVENT_CYCLES:
		return CYCLES_PER_INSTRUCTION;
	default:
		return 0;
	}
}

/* Brings the counters up to date. Call it before anything that rate() depends on changes. */
void x86_pmu_sync(CPUX86State *env)
{
	int64_t executed;

	if (!env->pmu.running)
		return;
	executed = env->pmu.mark - slice_left(env_cpu(env));
	env->pmu.mark -= executed;
	for (int i = 0; i < X86_PMU_COUNTERS; i++) {
		uint64_t value = env->pmu.ctr[i] + executed * rate(env, i);

		if (value > COUNTER_MASK && (env->pmu.ctl[i] & CONTROL_INTERRUPT))
			env->pmu.pmi = true;
		env->pmu.ctr[i] = value & COUNTER_MASK;
	}
}

/* Ends the time slice at the next overflow, so that its interrupt has no skid. */
void x86_pmu_clip(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);
	int64_t left;

	if (!env->pmu.running)
		return;
	left = slice_left(cs);
	for (int i = 0; i < X86_PMU_COUNTERS; i++) {
		unsigned int step = rate(env, i);

		if (step && (env->pmu.ctl[i] & CONTROL_INTERRUPT))
			left = MIN(left, (int64_t)((COUNTER_MASK - env->pmu.ctr[i]) / step + 1));
	}
	if (left < slice_left(cs)) {
		cs->icount_budget -= slice_left(cs) - left;
		cpu_neg(cs)->icount_decr.u16.low = MIN(left, UINT16_MAX);
		cs->icount_extra = left - MIN(left, UINT16_MAX);
	}
	env->pmu.mark = left;
}

void x86_pmu_enter(CPUX86State *env)
{
	env->pmu.running = icount_enabled();
	x86_pmu_clip(env);
}

void x86_pmu_exit(CPUX86State *env)
{
	x86_pmu_sync(env);
	env->pmu.running = false;
	if (!env->pmu.pmi)
		return;
	env->pmu.pmi = false;
	qemu_mutex_lock_iothread();
	apic_deliver_pmi(env_archcpu(env)->apic_state);
	qemu_mutex_unlock_iothread();
}

/* Returns false if @msr is not one of the PMU's. */
bool x86_pmu_msr(CPUX86State *env, uint32_t msr, uint64_t *value, bool write)
{
	uint32_t k7 = msr - MSR_K7_BASE, core = msr - MSR_CORE_BASE, i;
	bool is_counter;
	uint64_t *reg;

	if (k7 < 2 * K7_COUNTERS) {
		is_counter = k7 >= K7_COUNTERS;
		i = k7 % K7_COUNTERS;
	} else if (core < 2 * X86_PMU_COUNTERS) {
		is_counter = core % 2;
		i = core / 2;
	} else {
		return false;
	}
	reg = is_counter ? &env->pmu.ctr[i] : &env->pmu.ctl[i];

	x86_pmu_sync(env);
	if (write) {
		*reg = is_counter ? *value & COUNTER_MASK : *value;
		x86_pmu_clip(env);
	} else {
		*value = *reg;
	}
	return true;
}
