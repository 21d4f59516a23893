/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The page and the ioctls of /dev/percall; percall(4) has the whole contract.
 *
 * A thread opens the device, makes a set with PERCALL_IOC_CONFIGURE and maps one page (PROT_READ,
 * MAP_SHARED, offset 0). The mapping keeps the set alive, so the descriptor may be closed. Only
 * that thread may use the set. A forked child has no such mapping.
 */
#ifndef PERCALL_ABI_H
#define PERCALL_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PERCALL_DEVICE "/dev/percall"
#define PERCALL_ABI 1

#define PERCALL_MAX_SLOTS 16
#define PERCALL_MAX_ENCODINGS 32
#define PERCALL_MAX_THREAD_SETS 16
#define PERCALL_MIN_PERIOD 1000

enum percall_software {
	PERCALL_SW_PREEMPTIONS, /* involuntary context switches */
	PERCALL_SW_FAULTS,
	PERCALL_SW_INTERRUPTS,
	PERCALL_SW_SLEEPS,   /* voluntary context switches */
	PERCALL_SW_SWITCHES, /* both kinds */
	PERCALL_SW_MIGRATIONS,
	PERCALL_SW_WAIT_NS, /* runnable, but waiting for a CPU */
	PERCALL_SW_COUNT
};

/*
 * Values of percall_slot.index. One above zero is perf's: hardware counter number + 1, and that
 * counter can be read on every CPU of the machine without a fault.
 */
#define PERCALL_INDEX_INVALID 0	  /* evicted, ended or unused: the read fails */
#define PERCALL_INDEX_TICKS (-1)  /* value = offset + the TSC (arm64: CNTVCT_EL0) */
#define PERCALL_INDEX_MEMORY (-2) /* value = offset: a software count, or a stopped slot */
/*
 * A hardware counter that another core type may lack. Its number + 1 is in guarded_index. Check
 * the sequence and read the counter inside one rseq critical section, or use PERCALL_IOC_READ.
 */
#define PERCALL_INDEX_GUARDED (-3)

/* For a hardware counter, value = offset + ((counter - start) & mask). */
struct percall_slot {
	__s32 index;
	__u32 guarded_index;
	__u64 start;
	__u64 mask;
	__u64 offset;
};

enum percall_state {
	PERCALL_STATE_LIVE = 1,
	PERCALL_STATE_EXITED,
	PERCALL_STATE_EXECED,
};

/*
 * The module writes the page only while the thread is interrupted or off its CPU, so the thread
 * never sees half an update and needs only compiler barriers: load sequence, read, and start again
 * if sequence has changed.
 *
 * ticks_offset and software[] run from the making of the set, whatever is done to its slots.
 */
struct percall_page {
	__u32 sequence;
	__u32 state;
	__u64 ticks_offset; /* this + the TSC = ticks that the thread has spent on a CPU */
	__u64 software[PERCALL_SW_COUNT];
	__u32 watched; /* bit n: software[n] is being counted */
	__u32 slot_count;
	__u32 running; /* bit n: slots[n] is started */
	__u32 abi;
	__u64 id; /* for PERCALL_IOC_REOPEN */
	__u64 reserved[4];
	struct percall_slot slots[PERCALL_MAX_SLOTS];
	__u64 overflows[PERCALL_MAX_SLOTS]; /* periods completed, even if their signals merged */
};

#define PERCALL_INFO_PMU (1U << 0)    /* there are hardware counters */
#define PERCALL_INFO_HYBRID (1U << 1) /* and more than one core type */
#define PERCALL_INFO_KERNEL (1U << 2) /* the caller may use PERCALL_EVENT_KERNEL */

/* The same in every ABI version. */
struct percall_info {
	__u32 abi;
	__u32 flags;
	__u64 tick_hz;
	__u32 software; /* bit n: this kernel can count software[n] */
	__u32 reserved[3];
};

/* Values of percall_encoding.type. The hardware ones, and their configs, are perf's. */
#define PERCALL_TYPE_HARDWARE 0
#define PERCALL_TYPE_HW_CACHE 3
#define PERCALL_TYPE_RAW 4
#define PERCALL_TYPE_TICKS 0x100    /* config is 0 */
#define PERCALL_TYPE_SOFTWARE 0x101 /* config is an enum percall_software */

/* Hardware events need one or both of the first two. The other types take no flags. */
#define PERCALL_EVENT_USER (1U << 0)
#define PERCALL_EVENT_KERNEL (1U << 1) /* needs CAP_PERFMON */
/* No new slot: this is the previous slot's event, as another core type encodes it. */
#define PERCALL_EVENT_JOIN (1U << 2)

struct percall_encoding {
	__u32 type;
	__u32 flags;
	/* 0 counts on every core type. The "type" of a PMU in sysfs counts on its cores only. */
	__u32 pmu;
	__u32 signal; /* sent to the thread every period, with the slot's number in si_int */
	__u64 period; /* 0 for none. Hardware only; it takes a second counter. */
	__u64 config;
	__u64 config1;
	__u64 config2;
};

struct percall_config {
	__u32 abi;   /* PERCALL_ABI */
	__u32 count; /* of encodings; may be 0 */
	/*
	 * Bit n: count software[n] though no slot asks for it. Only faults and interrupts need
	 * asking for; those that this kernel cannot count are left out of percall_page.watched.
	 */
	__u32 watch;
	__u32 stopped;	 /* bit n: slot n starts stopped. Only started slots must fit the PMU. */
	__u64 encodings; /* address of an array of struct percall_encoding */
	__u64 reserved;
};

struct percall_values {
	__u32 slot_count;
	__u32 invalid; /* bit n: slot n has no value */
	__u64 values[PERCALL_MAX_SLOTS];
};

#define PERCALL_ALL_SLOTS 0xffffffffU

#define PERCALL_IOC_MAGIC 0xbf
#define PERCALL_IOC_INFO _IOR(PERCALL_IOC_MAGIC, 0, struct percall_info)
/*
 * Makes the descriptor's set, or replaces its slots with new ones that start from zero. On failure
 * the old slots go on.
 *  EPROTO  another ABI version         ENODEV   no PMU
 *  E2BIG   too many slots              ENOENT   no such event or PMU
 *  EINVAL  unknown or clashing bits    ENOSPC   the started slots do not fit the PMU
 *  ERANGE  bad period, signal or mask  ENOEXEC  user mode may not read counters (a sysctl)
 *  EACCES  needs CAP_PERFMON           EBUSY    ftrace is switched off
 *  EDQUOT  too many sets               EOPNOTSUPP  this kernel or PMU cannot do that
 */
#define PERCALL_IOC_CONFIGURE _IOW(PERCALL_IOC_MAGIC, 1, struct percall_config)
/*
 * These take a mask of slots, by value. A stopped slot keeps its value and frees its counter. An
 * evicted slot stays invalid until it is reset. Like READ and mmap, they fail with ENXIO before
 * there is a set, with EPERM in another thread and with ESRCH after exec.
 */
#define PERCALL_IOC_START _IO(PERCALL_IOC_MAGIC, 2)
#define PERCALL_IOC_STOP _IO(PERCALL_IOC_MAGIC, 3)
#define PERCALL_IOC_RESET _IO(PERCALL_IOC_MAGIC, 4)
#define PERCALL_IOC_READ _IOR(PERCALL_IOC_MAGIC, 5, struct percall_values)
/* Points a fresh descriptor at the caller's set whose percall_page.id is given, by value. */
#define PERCALL_IOC_REOPEN _IO(PERCALL_IOC_MAGIC, 6)

#ifndef __cplusplus
_Static_assert(sizeof(struct percall_slot) == 32, "ABI");
_Static_assert(sizeof(struct percall_page) == 768, "ABI");
_Static_assert(sizeof(struct percall_info) == 32, "ABI");
_Static_assert(sizeof(struct percall_encoding) == 48, "ABI");
_Static_assert(sizeof(struct percall_config) == 32, "ABI");
_Static_assert(sizeof(struct percall_values) == 136, "ABI");
#endif

#endif
