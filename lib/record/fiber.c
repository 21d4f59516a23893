// SPDX-License-Identifier: MIT
/*
 * Parked stacks are filed under the page of their innermost call. A stack that is parked where
 * another already is shows that the other's fiber has ended, so fibers that are never resumed take
 * no more memory here than in the program.
 */
#include "lib/record/fiber.h"
#include "lib/counter/sys.h"
#include "lib/record/call.h"
#include "lib/record/memory.h"
#include "lib/record/policy.h"
#include "lib/record/process.h"
#include "lib/record/tree.h"

#include <time.h>

#define BUCKETS 32768
#define PLACE_SHIFT 12
#define SERIAL_BITS 27

/* The place of a stack whose addresses are made up: above every real one. */
#define NOWHERE (1ULL << (63 - SERIAL_BITS))

struct record_parking {
	struct record_thread *holder;
	uint32_t findable;
	uint32_t serial;
	struct record_stack *buckets[BUCKETS];
};

/* False for a probe that a forked child has returned into; see interrupted.c. */
static bool is_own(const struct record_thread *thread)
{
	return __atomic_load_n(&percall_process->header, __ATOMIC_ACQUIRE) == thread->header;
}

/* Signals stay unblocked here, for speed. Handlers use nested recorders, which never park. */
static struct record_parking *lock(struct record_thread *thread)
{
	struct record_parking *parking =
		__atomic_load_n(&percall_process->parking, __ATOMIC_ACQUIRE);

	if (!parking && is_own(thread)) {
		struct record_parking *fresh = percall_memory_map(sizeof(*fresh));

		if (!fresh)
			return NULL;
		if (__atomic_compare_exchange_n(&percall_process->parking, &parking, fresh, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			parking = fresh;
		else
			percall_memory_unmap(fresh, sizeof(*fresh));
	}
	for (int tries = 0; is_own(thread); tries++) {
		struct record_thread *nobody = NULL;

		if (__atomic_compare_exchange_n(&parking->holder, &nobody, thread, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return parking;
		if (tries > 1000)
			percall_syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 20000 },
					NULL);
	}
	return NULL;
}

static void unlock(struct record_parking *parking)
{
	__atomic_store_n(&parking->holder, NULL, __ATOMIC_RELEASE);
}

void percall_fiber_abandon(struct record_thread *thread)
{
	struct record_parking *parking = percall_process->parking;

	if (parking && parking->holder == thread)
		unlock(parking);
}

static struct record_stack **bucket(struct record_parking *parking, uint64_t place)
{
	return &parking->buckets[(place * 0x9e3779b97f4a7c15 >> 40) % BUCKETS];
}

static struct record_stack *unlink_stack(struct record_parking *parking, struct record_stack **link)
{
	struct record_stack *stack = *link;

	if (stack) {
		*link = stack->next;
		parking->findable -= stack->findable;
	}
	return stack;
}

/* The link to the stack that is parked at @place, or to NULL. */
static struct record_stack **find(struct record_parking *parking, uint64_t place)
{
	struct record_stack **link = bucket(parking, place);

	while (*link && (*link)->ticket >> SERIAL_BITS != place)
		link = &(*link)->next;
	return link;
}

static void copy_clocks(struct record_clocks *to, const struct record_clocks *from, uint32_t slots)
{
	to->calls = from->calls;
	to->off_cpu = from->off_cpu;
	to->timed_calls = from->timed_calls;
	for (uint32_t i = 0; i < slots; i++)
		to->slots[i] = from->slots[i];
}

uint64_t percall_fiber_park(struct record_thread *thread, bool announced)
{
	struct record_stack *stack = thread->stack, *fresh, *dead;
	uintptr_t sp = frame_sp(thread->hot.top);
	struct record_parking *parking;
	uint64_t place, ticket;

	if (thread->outer)
		return 0;
	if (!thread->has_fibers)
		percall_policy_note_fibers(thread);
	if (stack_is_empty(thread)) {
		stack->announced = announced;
		return 0;
	}
	percall_clock_stop(thread);
	fresh = percall_stack_new(thread);
	parking = fresh ? lock(thread) : NULL;
	if (!parking) {
		percall_stack_close_all(thread);
		return 0;
	}
	stack->top = thread->hot.top;
	stack->anchor = thread->anchor;
	stack->epoch = thread->epoch;
	stack->findable = !announced;
	copy_clocks(&stack->clocks, &thread->clocks, thread->slots);
	fresh->announced = announced;
	percall_stack_use(thread, fresh, fresh->frames);
	clock_set_anchor(thread, thread->root);

	parking->serial = (parking->serial + 1) % (1U << SERIAL_BITS);
	place = sp >> PLACE_SHIFT;
	if (announced && sp - (uintptr_t)__builtin_frame_address(0) > 1U << 24)
		place = NOWHERE | parking->serial;
	stack->ticket = ticket = place << SERIAL_BITS | parking->serial;
	dead = unlink_stack(parking, find(parking, place));
	stack->next = *bucket(parking, place);
	*bucket(parking, place) = stack;
	parking->findable += stack->findable;
	unlock(parking);

	if (dead)
		percall_stack_free(thread, dead);
	return ticket;
}

/* Finds each call's place in this thread's tree. Returns the innermost that has one. */
static struct record_frame *move_to_tree(struct record_thread *thread, struct record_stack *stack)
{
	struct record_frame *frame = stack->frames;

	frame->context = stack->anchor = thread->root;
	while (frame != stack->top) {
		const struct segment_node *old = frame[1].context;
		struct segment_node *node =
			old->key ? percall_tree_child(thread, frame->context, old->key,
						      function_of(thread, old)->way)
				 : NULL;

		if (!node || !figures_of(thread, node) || !figures_of(thread, node->context))
			break;
		frame++;
		frame->node = node;
		frame->context = node->context;
		frame->outer_anchor = stack->anchor;
		if (frame->sp & RECORD_TIMED &&
		    (frame->kind == CALL_WHOLE || frame->kind == CALL_INHERITED))
			stack->anchor = node->context;
	}
	return frame;
}

/* Takes up @stack in place of the thread's empty one. */
static void take_up(struct record_thread *thread, struct record_stack *stack)
{
	struct record_stack *empty = thread->stack;

	if (stack->epoch != thread->epoch) {
		percall_stack_free(thread, stack);
		return;
	}
	percall_clock_stop(thread);
	if (stack->frames->context != thread->root) {
		stack->top = move_to_tree(thread, stack);
		stack->own = false;
	}
	percall_stack_use(thread, stack, stack->top);
	clock_set_anchor(thread, stack->anchor);
	copy_clocks(&thread->clocks, &stack->clocks, thread->slots);
	percall_stack_free(thread, empty);
}

void percall_fiber_resume(struct record_thread *thread, uint64_t ticket)
{
	struct record_stack *stack = NULL, **link;
	struct record_parking *parking;

	if (thread->outer)
		return;
	percall_stack_close_all(thread);
	parking = ticket ? lock(thread) : NULL;
	if (!parking)
		return;
	link = find(parking, ticket >> SERIAL_BITS);
	if (*link && (*link)->ticket == ticket)
		stack = unlink_stack(parking, link);
	unlock(parking);
	if (stack)
		take_up(thread, stack);
}

static uintptr_t distance(uintptr_t a, uintptr_t b)
{
	return a > b ? a - b : b - a;
}

bool percall_fiber_switch(struct record_thread *thread, uintptr_t sp, uintptr_t low, uintptr_t high)
{
	struct record_parking *parking = percall_process->parking;
	struct record_stack **best = NULL, *stack = NULL;
	uintptr_t least = UINTPTR_MAX;

	if (thread->outer || !parking || !parking->findable || !lock(thread))
		return false;
	for (uint64_t place = low >> PLACE_SHIFT; place <= high >> PLACE_SHIFT; place++) {
		struct record_stack **link = find(parking, place);
		uintptr_t top = *link && (*link)->findable ? frame_sp((*link)->top) : 0;

		if (top >= low && top <= high && distance(top, sp) < least) {
			least = distance(top, sp);
			best = link;
		}
	}
	if (best)
		stack = unlink_stack(parking, best);
	unlock(parking);
	if (!stack)
		return false;
	percall_fiber_park(thread, false);
	take_up(thread, stack);
	return true;
}
