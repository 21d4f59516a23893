// SPDX-License-Identifier: MIT
#include "lib/record/upkeep.h"
#include "lib/counter/sys.h"
#include "lib/record/calibrate.h"
#include "lib/record/policy.h"
#include "lib/record/process.h"

#include <sys/prctl.h>

#define UPKEEP_HZ 2000
#define TURN_HZ 250

void percall_upkeep_describe(struct record_thread *thread)
{
	percall_syscall(SYS_prctl, PR_GET_NAME, thread->tree->name);
}

/* Switches recording off for the whole process when the viewers have gone without a word. */
static void check_lease(struct record_thread *thread, uint64_t hz)
{
	struct segment_header *header = thread->header;
	uint32_t epoch = thread->epoch;

	if (header->heartbeat != thread->heartbeat) {
		thread->heartbeat = header->heartbeat;
		thread->heartbeat_timer = thread->tree->timer;
	} else if ((int64_t)(thread->tree->timer - thread->heartbeat_timer) >
		   (int64_t)(SEGMENT_LEASE_SECONDS * hz)) {
		__atomic_compare_exchange_n(&header->epoch, &epoch, epoch + 1, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	}
}

static void take_turn(void *context)
{
	struct record_thread *thread = context;
	struct percall_counters *counters = thread->counters;

	percall_counters_turn(counters, (counters->turn + 1) % counters->plan->turns);
	thread->tree->lacks |= counters->missing;
	thread->pace.turn_ticks = thread->last_ticks;
	thread->evicted = false;
	thread->turn++;
	for (struct record_thread *inner = thread->nested; inner; inner = inner->nested)
		inner->turn++;
}

void percall_upkeep(struct record_thread *thread)
{
	const struct percall_plan *plan = thread->counters->plan;
	struct record_pace *pace = &thread->pace;

	thread->upkeep_at = thread->last_ticks + plan->tick_hz / UPKEEP_HZ;
	for (int cause = 0; cause < SEGMENT_CAUSES; cause++)
		pace->causes[cause] = percall_disturbance(thread->counters, cause);
	if (thread->header->settings.leased)
		check_lease(thread, plan->tick_hz);
	/* At doubling intervals, since a core mostly speeds up in the first milliseconds. */
	pace->upkeeps++;
	if (pace->upkeeps > 1 && !(pace->upkeeps & (pace->upkeeps - 1)))
		percall_calibrate_follow(plan);
	percall_policy_pace(thread);
	if ((plan->turns > 1 || thread->evicted) &&
	    thread->last_ticks - pace->turn_ticks > plan->tick_hz / TURN_HZ)
		percall_shield_for(thread->header, take_turn, thread);
	if (thread->last_ticks - pace->review_ticks > plan->tick_hz / REVIEW_HZ) {
		percall_policy_review(thread);
		percall_upkeep_describe(thread);
	}
}

void percall_upkeep_start(struct record_thread *thread)
{
	/* A recorder that borrows another's counters leaves all this to that one. */
	thread->upkeep_at = thread->outer ? UINT64_MAX : 0;
	thread->heartbeat = thread->header->heartbeat;
	thread->heartbeat_timer = thread->tree->timer;
	percall_upkeep_describe(thread);
}
