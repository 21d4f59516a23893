// SPDX-License-Identifier: MIT
/* The life of a thread's recorder: its start, the tool switching it on and off, fork, and its end.
 */
#include "lib/record/thread.h"
#include "lib/counter/sys.h"
#include "lib/record/calibrate.h"
#include "lib/record/fiber.h"
#include "lib/record/match.h"
#include "lib/record/memory.h"
#include "lib/record/own_stack.h"
#include "lib/record/policy.h"
#include "lib/record/process.h"
#include "lib/record/sampler.h"
#include "lib/record/stack.h"
#include "lib/record/timing.h"
#include "lib/record/tree.h"
#include "lib/record/upkeep.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* So many threads that ended keep a tree each. Later threads take one over. */
#define ENDED_THREADS_KEPT 128

/* Handlers that interrupt the probes of handlers that interrupt probes... */
#define MAX_NESTING 4

/* A look over all recorders waits until at least this part of them may be free. */
#define REAPED_SHARE 16

#define LARGEST_JUMP (8U << 20)

#define INHERITED_CALLS 128

/* The calls that were open at a fork, outermost first. Unlike all else, the child can read them. */
struct inheritance {
	unsigned int count;
	struct {
		uintptr_t key, sp;
		unsigned int way;
	} calls[INHERITED_CALLS];
};

struct record_hot percall_thread_silent;
__thread struct record_hot *percall_record_hot;

static __thread struct inheritance *inheritance __attribute__((tls_model("initial-exec")));

/* The thread has been through its last round of destructors. */
static __thread bool past_end __attribute__((tls_model("initial-exec")));

struct record_thread *percall_thread_started(void)
{
	struct record_hot *hot = percall_record_hot;
	struct record_thread *thread = (struct record_thread *)hot;

	return hot && hot != &percall_thread_silent && thread->header ? thread : NULL;
}

struct record_thread *percall_thread_current(void)
{
	struct record_thread *thread = percall_thread_started();

	return thread && thread->hot.seen ? thread : NULL;
}

void percall_thread_stop(struct record_thread *thread)
{
	if (thread->nested)
		percall_thread_stop(thread->nested);
	percall_sampler_stop(thread);
	thread->hot.seen = thread->calm = 0;
	percall_stack_stop(thread);
	if (thread->counters == &thread->own_counters)
		percall_counters_close(thread->counters);
	thread->counters = NULL;
	thread->tree->anchor = 0;
}

static void stop(void *context)
{
	struct record_thread *thread = context;

	percall_process_lock(&thread->changing);
	percall_thread_stop(thread);
	percall_process_unlock(&thread->changing);
}

static bool start(struct record_thread *thread)
{
	struct segment_header *header = thread->header;
	const struct percall_plan *plan = &header->settings.plan;
	struct segment_tree *tree = thread->tree;

	thread->slots = segment_slots(plan);
	thread->hot.many = thread->slots > 1;
	thread->trace_ticks = header->settings.trace_ticks;
	if (tree->generation != header->generation && !percall_tree_start(thread))
		return false;
	if (!percall_stack_start(thread))
		return false;

	if (thread->outer) {
		thread->counters = thread->outer->counters;
	} else {
		thread->counters = &thread->own_counters;
		percall_counters_open(thread->counters, plan);
	}
	tree->tid = percall_syscall(SYS_gettid);
	tree->source = thread->counters->source;
	tree->causes = thread->counters->knowable;
	tree->lacks |= thread->counters->missing;
	tree->error = thread->counters->error;
	thread->way = NULL;
	if (!tree->owed)
		tree->owed = (uintptr_t)&thread->nothing_owed;
	thread->costs = percall_costs[0];
	thread->generation = header->generation;
	percall_policy_start(thread);
	percall_clock_start(thread);
	percall_upkeep_start(thread);
	return true;
}

static bool move_to_epoch(struct record_thread *thread, uint32_t epoch)
{
	percall_thread_stop(thread);
	thread->epoch = epoch;
	if (!(epoch & 1))
		return false;
	if (!start(thread)) {
		if (!(thread->tree->flags & TREE_HIDDEN))
			__atomic_fetch_add(&thread->header->lost_threads, 1, __ATOMIC_RELAXED);
		return false;
	}
	record_release(thread);
	return true;
}

bool percall_thread_catch_up(struct record_thread *thread)
{
	uint32_t epoch;
	bool recording;

	percall_process_lock(&thread->changing);
	epoch = __atomic_load_n(thread->epoch_now, __ATOMIC_ACQUIRE);
	recording = (thread->counters && thread->epoch == epoch) || move_to_epoch(thread, epoch);
	percall_process_unlock(&thread->changing);
	return recording;
}

static struct record_thread *new_recorder(struct record_process *process, uint32_t flags)
{
	struct segment_header *header = process->header;
	uint32_t offset = percall_memory_shared(header, sizeof(struct segment_tree), MEMORY_COUNTS);
	struct record_thread *thread = offset ? percall_memory_map_wiped(sizeof(*thread)) : NULL;

	if (!thread)
		return NULL;
	__atomic_fetch_add(&process->recorders, 1, __ATOMIC_RELAXED);
	thread->header = header;
	thread->epoch_now = &header->epoch;
	thread->base = (char *)header;
	thread->tree = segment_at(thread, offset);
	thread->tree->flags = flags;
	thread->tree->next = __atomic_load_n(&header->trees, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&header->trees, &thread->tree->next, offset, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return thread;
}

struct record_thread *percall_thread_beside(struct record_thread *outer, uint32_t flags)
{
	struct record_thread *thread = new_recorder(percall_process, flags);

	if (thread)
		thread->outer = outer;
	return thread;
}

static struct record_thread *pop(struct record_thread **list)
{
	struct record_thread *thread = *list;

	if (thread)
		*list = thread->next_unused;
	return thread;
}

static void push(struct record_thread **list, struct record_thread *thread)
{
	thread->next_unused = *list;
	*list = thread;
}

/* Trees of an earlier generation are of no more interest. Call with the lock held. */
static void retire_old_trees(struct record_process *process)
{
	if (process->ended_in == process->header->generation)
		return;
	while (process->ended)
		push(&process->unused, pop(&process->ended));
	process->nr_ended = 0;
	process->ended_in = process->header->generation;
}

/* Call with the lock held. */
static void release_recorder(struct record_process *process, struct record_thread *thread)
{
	thread->tree->flags |= TREE_ENDED;
	retire_old_trees(process);
	if (thread->tree->generation == process->ended_in) {
		push(&process->ended, thread);
		process->nr_ended++;
	} else {
		push(&process->unused, thread);
	}
}

/* Takes back the recorders of unwatched threads that have gone. Call with the lock held. */
static void reap(struct record_process *process)
{
	long pid = percall_syscall(SYS_getpid);

	for (struct record_thread *thread = process->newest; thread; thread = thread->older) {
		if (!__atomic_load_n(&thread->unwatched, __ATOMIC_ACQUIRE) ||
		    percall_syscall(SYS_tgkill, pid, thread->tid, 0) != -ESRCH)
			continue;
		thread->unwatched = false;
		stop(thread);
		percall_own_stack_free(thread->own_stack);
		release_recorder(process, thread);
		__atomic_fetch_sub(&process->nr_unwatched, 1, __ATOMIC_RELAXED);
	}
	process->reap_at = 2 * process->nr_unwatched + process->recorders / REAPED_SHARE;
}

static void leave_unwatched(struct record_thread *thread)
{
	if (!__atomic_exchange_n(&thread->unwatched, true, __ATOMIC_RELEASE))
		__atomic_fetch_add(&percall_process->nr_unwatched, 1, __ATOMIC_RELAXED);
}

static struct record_thread *new_outermost(struct record_process *process)
{
	struct record_thread *thread = new_recorder(process, 0);

	if (!thread)
		return NULL;
	thread->older = __atomic_load_n(&process->newest, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&process->newest, &thread->older, thread, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return thread;
}

static struct record_thread *take_recorder(struct record_process *process)
{
	struct record_thread *thread;

	percall_process_lock(&process->lock);
	if (process->nr_unwatched > process->reap_at)
		reap(process);
	retire_old_trees(process);
	thread = pop(&process->unused);
	if (!thread && process->nr_ended > ENDED_THREADS_KEPT) {
		thread = pop(&process->ended);
		thread->tree->folded++;
		process->nr_ended--;
	}
	percall_process_unlock(&process->lock);
	if (!thread)
		return new_outermost(process);
	thread->tree->flags &= ~TREE_ENDED;
	thread->exit_rounds = 0;
	thread->has_fibers = false;
	return thread;
}

/* A forked child goes on inside its parent's calls, without counting them again. */
static void inherit(struct record_thread *thread)
{
	if (!inheritance)
		return;
	for (unsigned int i = 0; i < inheritance->count; i++)
		percall_stack_inherit(thread, inheritance->calls[i].key, inheritance->calls[i].sp,
				      inheritance->calls[i].way);
	percall_thread_after_fork();
	percall_clock_charge_past(thread);
}

static void start_thread(void *found)
{
	struct record_process *process = percall_process_open();
	struct record_thread *thread;

	if (!process || !(process->header->epoch & 1))
		return;
	thread = take_recorder(process);
	if (!thread) {
		__atomic_fetch_add(&process->header->lost_threads, 1, __ATOMIC_RELAXED);
		*(struct record_hot **)found = &percall_thread_silent;
		return;
	}
	thread->own_stack = percall_own_stack_adopt();
	/* One that cannot start now keeps its recorder, and tries again for the next viewer. */
	thread->tid = percall_syscall(SYS_gettid);
	if (past_end || !percall_process_watch_thread())
		leave_unwatched(thread);
	if (percall_thread_catch_up(thread))
		inherit(thread);
	percall_record_hot = &thread->hot;
}

static void catch_up(void *thread)
{
	percall_thread_catch_up(thread);
}

static void add_nested(void *context)
{
	struct record_thread *outer = context;

	outer->nested = percall_thread_beside(outer, TREE_NESTED);
}

/* Whether the probe that @thread is busy with was left by a longjmp out of a signal handler. */
static bool abandoned(const struct record_thread *thread, uintptr_t sp)
{
	uintptr_t busy = ~thread->hot.seen, block = percall_thread();

	/* A thread's own stack ends at its control block; a handler's may be beyond it. */
	return sp + RECORD_SIGNAL_FRAME_BYTES - busy < LARGEST_JUMP &&
	       (sp < block) == (busy < block) && !percall_match_on_alternate(sp);
}

static struct record_thread *past_busy(struct record_thread *thread, uintptr_t sp)
{
	for (int depth = 0; (int64_t)thread->hot.seen < 0; depth++) {
		if (abandoned(thread, sp)) {
			percall_fiber_abandon(thread);
			if (thread->paused)
				percall_clock_resume(thread);
			record_release(thread);
			break;
		}
		if (thread->epoch != *thread->epoch_now)
			return NULL;
		if (!thread->nested && depth < MAX_NESTING)
			percall_shield_for(thread->header, add_nested, thread);
		if (!thread->nested) {
			percall_process_lose_call();
			return NULL;
		}
		thread = thread->nested;
	}
	return thread;
}

struct record_thread *percall_thread_find(uintptr_t sp)
{
	struct record_thread *thread = percall_thread_started();
	uint32_t epoch;

	if (percall_process_confined) {
		percall_record_hot = &percall_thread_silent;
		return NULL;
	}
	if (!thread) {
		struct record_hot *instead = NULL;

		if (percall_record_hot == &percall_thread_silent)
			return NULL;
		if (!percall_shield(start_thread, &instead))
			percall_process_lose_call();
		if (instead)
			percall_record_hot = instead;
		return percall_thread_current();
	}

	thread = past_busy(thread, sp);
	if (!thread)
		return NULL;
	epoch = *thread->epoch_now;
	/* With recording off and nothing to give up, no system call may be made. */
	if (!(epoch & 1) && !thread->counters)
		return NULL;
	if ((thread->epoch != epoch || (thread->outer && !thread->counters)) &&
	    !percall_shield_for(thread->header, catch_up, thread)) {
		percall_process_lose_call();
		return NULL;
	}
	return thread->hot.seen ? thread : NULL;
}

/* Probes that come later still, as in a free() of the program's own, get another recorder. */
static void give_back(struct record_thread *thread)
{
	uint64_t all = ~(1ULL << (SIGSYS - 1)), before;

	percall_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof(all));
	percall_record_hot = &percall_thread_silent;
	stop(thread);
	percall_own_stack_free(thread->own_stack);
	percall_process_lock(&percall_process->lock);
	release_recorder(percall_process, thread);
	percall_process_unlock(&percall_process->lock);
	past_end = true;
	percall_record_hot = NULL;
	percall_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
}

void percall_thread_end(bool final)
{
	struct record_thread *thread = percall_thread_started(), *claimed;

	if ((!thread && !inheritance) || percall_process_confined)
		return;
	/* The viewers have left, so make no system call. The next one to come finds the recorder.
	 */
	if (!(*percall_recording & 1)) {
		if (final && thread)
			leave_unwatched(thread);
		return;
	}
	claimed = record_claim((uintptr_t)__builtin_frame_address(0));
	if (claimed) {
		percall_clock_stop(claimed);
		percall_stack_close_all(claimed);
		percall_upkeep_describe(claimed);
		percall_clock_resume(claimed);
		record_release(claimed);
	}
	if (final && thread && !thread->unwatched)
		give_back(thread);
}

void percall_thread_before_fork(void)
{
	struct record_thread *thread = percall_thread_current();
	long pages;

	if (!thread || inheritance || percall_process_confined || thread->header->settings.leased)
		return;
	pages = percall_syscall(SYS_mmap, NULL, sizeof(*inheritance), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages < 0)
		return;
	inheritance = (void *)pages;
	for (const struct record_frame *frame = thread->stack->frames + 1;
	     frame <= thread->hot.top && inheritance->count < INHERITED_CALLS; frame++) {
		unsigned int i = inheritance->count++;

		inheritance->calls[i].key = frame->context->key;
		inheritance->calls[i].sp = frame->sp & ~RECORD_TIMED;
		inheritance->calls[i].way = function_of(thread, frame->context)->way;
	}
}

void percall_thread_after_fork(void)
{
	/* A child that has run no probe yet still needs it, for itself and for its own children. */
	if (!percall_thread_started() && percall_record_hot != &percall_thread_silent)
		return;
	if (inheritance)
		percall_syscall(SYS_munmap, inheritance, sizeof(*inheritance));
	inheritance = NULL;
}
