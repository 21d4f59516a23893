/* SPDX-License-Identifier: MIT */
/* percall's interface for C and C++; see percall(3). Link with -lpercall. */
#ifndef PERCALL_H
#define PERCALL_H

#include "percall/jit.h"
#include "percall/read.h"
#include "percall/scope.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * percall_open() - start counting events for the calling thread
 * @set:	gets the new set, or NULL on failure
 * @events:	up to PERCALL_MAX_EVENTS names, separated by commas, such as "ticks,instructions"
 *
 * Takes the best source that can count them all, or the one named by $PERCALL_SOURCE. Counts start
 * at zero. Only the calling thread may use the set, and any thread may close it.
 *
 * Return: 0; -ENOENT for an unknown name; -EINVAL for a malformed list; -E2BIG for too long a one;
 * -ENODEV if the machine has no such counter; -ENOSPC if the events do not fit its counters at
 * once; -EACCES or -EPERM if the user may not count them; or another -errno, which
 * percall_strerror() explains.
 */
int percall_open(struct percall_set **set, const char *events);

/* Frees @set, which may be NULL or have come through fork(). */
void percall_close(struct percall_set *set);

/**
 * PERCALL_READ() - take one snapshot of all the counts of a set
 * @set:	a set that this thread opened
 * @values:	room for one uint64_t for each event, filled in the order of the names
 *
 * Inline, safe in a signal handler, and without a system call unless percall_reads_by_syscall().
 * The CPU may overlap it with the code around it; PERCALL_READ_FENCED() forbids that.
 *
 * Return: 0; -ENODATA if another user of the PMU has evicted a counter, until percall_reset();
 * -ESTALE if the set came through fork(); -EPERM in another thread; -EOVERFLOW if the compiler can
 * see that @values is too small. After a failure @values means nothing.
 */
#define PERCALL_READ(set, values) percall_read_inline(set, values, PERCALL_SIZES(values))
#define PERCALL_READ_FENCED(set, values) percall_read_fenced(set, values, PERCALL_SIZES(values))

/* "module", "perf" or "clock"; "none" for a set that came through fork(). */
const char *percall_source(const struct percall_set *set);

/* Whether every read of @set makes a system call: 1 or 0. Never 1 with the module. */
int percall_reads_by_syscall(const struct percall_set *set);

/* Ticks a second. The first call in a process may take a millisecond. */
uint64_t percall_tick_hz(void);

/*
 * A stopped set keeps its counts, and reads give them; a reset puts them back to zero. Stopping or
 * starting twice is harmless. All return 0, or -errno as PERCALL_READ() and percall_open() do.
 */
int percall_stop(struct percall_set *set);
int percall_start(struct percall_set *set);
int percall_reset(struct percall_set *set);

/**
 * percall_change() - count other events, from zero, in the same set
 *
 * A stopped set stays stopped, and percall_overflow() is cancelled.
 *
 * Return: as percall_open(). On failure the set goes on with its old events and counts.
 */
int percall_change(struct percall_set *set, const char *events);

/**
 * percall_overflow() - send the thread a signal at every so many of one event
 * @event:	its position in the set, from 0
 * @period:	at least 1000 for a hardware event; 0 to cancel
 * @signo:	the signal; install its handler first
 *
 * The counts run on, and stay exact. No signal is sent while the set is stopped, and a period
 * begins anew at each start.
 *
 * Return: 0; -EINVAL for no such @event; -ERANGE for a bad @period or @signo; -EOPNOTSUPP for an
 * event that cannot interrupt, such as ticks (task-clock can); or as percall_open().
 */
int percall_overflow(struct percall_set *set, unsigned int event, uint64_t period, int signo);

/* What an error from the calls above means there, as a constant string. */
const char *percall_strerror(int error);

#ifdef __cplusplus
}
#endif

#endif
