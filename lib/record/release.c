// SPDX-License-Identifier: MIT
/*
 * When the last viewer leaves, one thread gives up the timers and counters of all. Left to
 * themselves, threads would do that at their next probe or at their end, and by then the program
 * may have forbidden the system calls.
 *
 * Probes take no lock, so this first takes away what lets them start, and then stops only the
 * recorders that no probe is at work in.
 */
#include "lib/counter/source.h"
#include "lib/record/process.h"
#include "lib/sample/timer.h"

#include <time.h>

/* Probes claim a recorder with no fence. This is ample for every CPU to see what they stored. */
#define SETTLE_NS 50000

static bool records_before(const struct record_thread *thread, uint32_t epoch)
{
	return thread->counters && (int32_t)(thread->epoch - epoch) < 0;
}

static bool turn_probes_away(struct record_thread *thread)
{
	uint64_t seen = __atomic_load_n(&thread->hot.seen, __ATOMIC_RELAXED);

	__atomic_store_n(&thread->calm, 0, __ATOMIC_SEQ_CST);
	return (int64_t)seen >= 0 &&
	       __atomic_compare_exchange_n(&thread->hot.seen, &seen, 0, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

static bool stop_if_idle(struct record_thread *thread)
{
	/* A probe that was at work meanwhile may have made the recorder calm again. */
	if ((int64_t)__atomic_load_n(&thread->hot.seen, __ATOMIC_SEQ_CST) < 0 ||
	    __atomic_load_n(&thread->calm, __ATOMIC_SEQ_CST))
		return false;
	percall_thread_stop(thread);
	return true;
}

/* Does @step to each recorder from before @epoch. Returns for how many it could not be done. */
static unsigned int each_recorder(uint32_t epoch, bool (*step)(struct record_thread *thread))
{
	unsigned int left = 0;

	for (struct record_thread *thread = percall_process->newest; thread;
	     thread = thread->older) {
		/* No waiting: the tool may have stopped the lock's holder to make this call. */
		if (!percall_process_try_lock(&thread->changing)) {
			left++;
			continue;
		}
		left += records_before(thread, epoch) && !step(thread);
		percall_process_unlock(&thread->changing);
	}
	return left;
}

/* A sleep would make the kernel forget how to restart the wait that this thread was borrowed from.
 */
static void settle(void)
{
	uint64_t start = percall_clock_ns(CLOCK_MONOTONIC);

	while (start && percall_clock_ns(CLOCK_MONOTONIC) - start < SETTLE_NS)
		continue;
}

static void release_shielded(void *left)
{
	uint32_t epoch = __atomic_load_n(&percall_process->header->epoch, __ATOMIC_ACQUIRE);

	/* Another viewer has come meanwhile, and will do this when it leaves. */
	if (epoch & 1) {
		*(unsigned int *)left = 0;
		return;
	}
	each_recorder(epoch, turn_probes_away);
	settle();
	*(unsigned int *)left = each_recorder(epoch, stop_if_idle);
	percall_sample_unclaim();
}

unsigned int percall_process_release(void)
{
	unsigned int left = 1;

	if (!percall_process || !percall_process->header)
		return 0;
	percall_shield(release_shielded, &left);
	return left;
}

unsigned int percall_record_release(void)
{
	return percall_process_confined ? 0 : percall_process_release();
}
