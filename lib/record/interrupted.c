// SPDX-License-Identifier: MIT
/*
 * A signal handler may fork, and its child return into the probe that the signal interrupted. That
 * probe holds pointers to its recorder, the segment and perf's pages, of which a child has none. So
 * the child gets stand-ins at the same addresses. The probe runs to its end in those, to no effect,
 * and the next one starts the child's own recording.
 *
 * A probe that has claimed its recorder may go on to touch anything, so for that rare case the
 * stand-ins are copies. One that has not leaves no trace, so any fork may be in the middle of one.
 * It only looks, and zeros turn it away.
 */
#include "lib/counter/space.h"
#include "lib/counter/sys.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"

#include <sys/mman.h>

/* Copies of the recorders that probes have claimed, outermost first, on the pages after the
 * segment. */
struct claimed {
	struct record_thread *original;
	struct record_thread copy;
};

/**
 * struct forking - what the child needs to know of the thread that forks
 * @unclaimed:	the recorder that a probe may be about to claim, or NULL; and its @top
 * @copies:	the segment, and then @nr_claimed of struct claimed; or NULL
 */
struct forking {
	struct segment_header *header;
	void *ring;
	struct record_thread *unclaimed;
	struct record_frame *top;
	char *copies;
	uint32_t segment_bytes, nr_claimed;
};

static __thread struct forking forking __attribute__((tls_model("initial-exec")));

static size_t claimed_bytes(void)
{
	return forking.nr_claimed * sizeof(struct claimed);
}

static void make_copies(struct record_thread *thread)
{
	/* This is no part of percall's share of any limit: without it the child would crash. */
	long pages = percall_syscall(SYS_mmap, NULL, forking.segment_bytes + claimed_bytes(),
				     PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint32_t used = forking.header->used;
	struct segment_header *header = (void *)pages;
	struct claimed *claimed;

	if (pages < 0)
		return;
	forking.copies = (char *)pages;
	__builtin_memcpy(header, forking.header,
			 used < forking.segment_bytes ? used : forking.segment_bytes);
	header->mapped = header->room = forking.segment_bytes;
	claimed = (void *)(forking.copies + forking.segment_bytes);
	for (uint32_t i = 0; i < forking.nr_claimed; i++, thread = thread->nested) {
		claimed[i].original = thread;
		memory_copy(&claimed[i].copy, thread, sizeof(*thread));
	}
}

void percall_record_before_fork(void)
{
	struct record_thread *outermost = percall_thread_started(), *thread = outermost;

	forking.header = NULL;
	if (!thread || percall_process_confined ||
	    (!(*percall_recording & 1) && (int64_t)thread->hot.seen >= 0))
		return;
	forking = (struct forking){
		.header = thread->header,
		.ring = thread->sampler.ring,
		.segment_bytes = thread->header->mapped,
	};
	for (; thread && (int64_t)thread->hot.seen < 0; thread = thread->nested)
		forking.nr_claimed++;
	forking.unclaimed = thread;
	forking.top = thread ? thread->hot.top : NULL;
	if (forking.nr_claimed)
		make_copies(outermost);
}

void percall_record_after_fork(void)
{
	if (forking.header && forking.copies)
		percall_syscall(SYS_munmap, forking.copies,
				forking.segment_bytes + claimed_bytes());
	forking.header = NULL;
}

/* The handler may fork once more before it returns. */
static void keep_over_forks(struct record_thread *thread)
{
	percall_syscall(SYS_madvise, thread, sizeof(*thread), MADV_KEEPONFORK);
}

/* All else in it is zero, which says that it is not recording. */
static void stand_in_for_unclaimed(struct record_thread *thread)
{
	static const uint32_t never_calm = UINT32_MAX;

	thread->hot.alarm = &never_calm;
	thread->hot.top = thread->hot.last = forking.top;
	thread->hot.table = thread->first_table;
	thread->epoch_now = &thread->epoch;
	keep_over_forks(thread);
}

static void stand_in_for_claimed(const struct claimed *claimed)
{
	struct record_thread *thread = claimed->original;

	memory_copy(thread, &claimed->copy, sizeof(*thread));
	thread->calm = 0;
	thread->sampler.ring = NULL;
	thread->hot.alarm = &thread->taken;
	if (thread->counters == &thread->own_counters)
		percall_counters_stand_in(thread->counters);
	if (percall_record_hot == &thread->hot)
		percall_record_hot = NULL;
	keep_over_forks(thread);
}

void percall_record_in_child(void)
{
	if (!forking.header)
		return;
	if (forking.ring)
		percall_stand_in_ring(forking.ring);
	if (forking.unclaimed)
		stand_in_for_unclaimed(forking.unclaimed);
	if (forking.copies) {
		const struct claimed *claimed = (void *)(forking.copies + forking.segment_bytes);

		for (uint32_t i = 0; i < forking.nr_claimed; i++)
			stand_in_for_claimed(&claimed[i]);
		percall_syscall(SYS_munmap, claimed, claimed_bytes());
		percall_syscall(SYS_mremap, forking.copies, forking.segment_bytes,
				forking.segment_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
				forking.header);
	} else {
		percall_space_fill(forking.header, forking.segment_bytes, PROT_READ);
	}
	forking.header = NULL;
}
