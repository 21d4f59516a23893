// SPDX-License-Identifier: MIT
/*
 * A wrong guess here never touches the program or the counts: it can only hang a call under the
 * wrong caller, or end one early.
 */
#include "lib/record/match.h"
#include "lib/counter/sys.h"
#include "lib/record/fiber.h"
#include "lib/record/stack.h"
#include "lib/record/timing.h"

#include <signal.h>
#include <sys/mman.h>

#define LARGEST_FRAME (16U << 20)
#define LARGEST_FIBER_FRAME (1U << 20)

/* A function calls its enter hook within so many bytes of its start. */
#define PROLOGUE_BYTES 256

/* How far above the first probe of a handler its signal frame is looked for. */
#define HANDLER_BYTES 1024

#define SS_AUTODISARM (1U << 31) /* in linux/signal.h, which clashes with libc's */

/* How far above its frame's address an exit, or a call beside a stack's outermost, may be. */
#define SLACK_BYTES 4096

static bool is_near(const struct record_frame *frame, uintptr_t sp)
{
	return frame_sp(frame) - sp < STACK_NEAR_BYTES;
}

static void close_above(struct record_thread *thread, const struct record_frame *frame)
{
	while (thread->hot.top != frame)
		percall_stack_close(thread, false);
}

static void close_below(struct record_thread *thread, uintptr_t sp)
{
	while (!stack_is_empty(thread) && (thread->hot.top->sp & ~RECORD_TIMED) < sp)
		percall_stack_close(thread, false);
}

static bool is_readable(uintptr_t page)
{
	return !percall_syscall(SYS_madvise, page, percall_page_size(), MADV_POPULATE_READ);
}

/* While a handler runs on a stack with SS_AUTODISARM, only its signal frame tells of that stack. */
static bool on_disarmed(uintptr_t sp, size_t reach, stack_t *alternate)
{
	uintptr_t page = percall_page_size(), readable = (sp & -page) + page;

	for (const stack_t *saved = (const void *)(sp & -8); (uintptr_t)saved < sp + reach;
	     saved = (const void *)((const char *)saved + 8)) {
		if ((uintptr_t)(saved + 1) > readable) {
			if (!is_readable(readable))
				return false;
			readable += page;
		}
		if ((saved->ss_flags & ~SS_ONSTACK) == (int)SS_AUTODISARM &&
		    sp > (uintptr_t)saved->ss_sp &&
		    (uintptr_t)saved - (uintptr_t)saved->ss_sp < saved->ss_size) {
			alternate->ss_sp = saved->ss_sp;
			alternate->ss_size = saved->ss_size;
			return true;
		}
	}
	return false;
}

static bool on_alternate(uintptr_t sp, size_t reach, stack_t *alternate)
{
	if (percall_syscall(SYS_sigaltstack, NULL, alternate))
		return false;
	return alternate->ss_flags & SS_DISABLE
		       ? on_disarmed(sp, reach, alternate)
		       : sp - (uintptr_t)alternate->ss_sp < alternate->ss_size;
}

bool percall_match_on_alternate(uintptr_t sp)
{
	stack_t alternate;

	return on_alternate(sp, LARGEST_FRAME, &alternate);
}

static bool in_alternate(const struct record_stack *stack, uintptr_t sp)
{
	return sp - stack->alternate < stack->alternate_bytes;
}

static bool enters_alternate(struct record_thread *thread, uintptr_t sp)
{
	struct record_stack *stack = thread->stack;
	stack_t alternate;

	if (in_alternate(stack, frame_sp(thread->hot.top)) && in_alternate(stack, sp))
		return false;
	/* Below the open calls, a disarmed stack passes for their own, and no harm comes of it. */
	if (!on_alternate(sp, sp > frame_sp(thread->hot.top) ? HANDLER_BYTES : 0, &alternate))
		return false;
	stack->alternate = (uintptr_t)alternate.ss_sp;
	stack->alternate_bytes = alternate.ss_size;
	return in_alternate(stack, sp) && !in_alternate(stack, frame_sp(thread->hot.top));
}

/* A thread's own stack has a guard page below it, and its control block above. */
static bool on_own_stack(struct record_thread *thread, uintptr_t sp)
{
	struct record_stack *stack = thread->stack;
	uintptr_t top = frame_sp(thread->hot.top), block = percall_thread();
	uintptr_t low = (sp < top ? sp : top) & -percall_page_size(), high = sp < top ? top : sp;

	if (!stack->own || high - low > LARGEST_FRAME || (low < block && block < high))
		return false;
	if (low >= stack->low && high <= stack->high)
		return true;
	percall_clock_stop(thread);
	if (percall_syscall(SYS_madvise, low, high - low, MADV_POPULATE_READ))
		return false;
	if (!stack->low || low < stack->low)
		stack->low = low;
	if (high > stack->high)
		stack->high = high;
	return true;
}

static bool on_this_stack(struct record_thread *thread, uintptr_t sp)
{
	const struct record_frame *outermost = thread->stack->frames + 1;

	return (sp > frame_sp(thread->hot.top) && sp < frame_sp(outermost) + SLACK_BYTES &&
		sp - frame_sp(thread->hot.top) < LARGEST_FRAME) ||
	       is_near(thread->hot.top, sp) ||
	       (thread->stack->announced && frame_sp(thread->hot.top) - sp < LARGEST_FIBER_FRAME) ||
	       on_own_stack(thread, sp);
}

/* Switches to a parked stack whose top is nearer to @sp than this one's, at most @below under it.
 */
static bool switch_to_nearer(struct record_thread *thread, uintptr_t sp, uintptr_t below)
{
	uintptr_t above = frame_sp(thread->hot.top) - sp;

	return above &&
	       percall_fiber_switch(thread, sp, sp - below,
				    sp + (above < STACK_NEAR_BYTES ? above : STACK_NEAR_BYTES) - 1);
}

/* Makes the stack that @sp is on the thread's. Returns false for a handler's first call there. */
static bool find_stack(struct record_thread *thread, uintptr_t sp)
{
	const struct record_stack *stack = thread->stack;

	while (in_alternate(stack, frame_sp(thread->hot.top)) && !in_alternate(stack, sp))
		percall_stack_close(thread, false);
	if (switch_to_nearer(thread, sp, 0) || stack_is_empty(thread) ||
	    is_near(thread->hot.top, sp))
		return true;
	if (frame_sp(thread->hot.top) != sp && enters_alternate(thread, sp))
		return false;
	if (!on_this_stack(thread, sp))
		percall_fiber_park(thread, false);
	return true;
}

/* Whether the hook at @probe belongs to the real function @key, and not to an inlined copy. */
static bool is_own_entry(const struct record_thread *thread, uintptr_t key, uintptr_t sp,
			 uintptr_t probe)
{
	uintptr_t group = frame_sp(thread->hot.top);

	if (probe - key >= PROLOGUE_BYTES)
		return false;
	for (const struct record_frame *frame = thread->hot.top; frame_sp(frame) == group;
	     frame--) {
		uintptr_t open = frame->context->key;

		if (open <= probe && (open > key || (open == key && group == sp)))
			return false;
	}
	return true;
}

/* The top of the machine frame of the function at @sp: where its return address is. */
static uintptr_t frame_end(const struct record_thread *thread, uintptr_t sp, uintptr_t caller)
{
#ifdef __x86_64__
	uintptr_t limit = frame_sp(thread->stack->frames + 1);

	for (const uintptr_t *word = (const void *)sp; caller && (uintptr_t)word <= limit; word++)
		if (*word == caller)
			return (uintptr_t)word;
#else
	(void)thread;
	(void)caller;
#endif
	return sp + 1;
}

/* Inlined calls share a stack pointer, but one probe cannot be open twice in one machine frame. */
static void close_repeated(struct record_thread *thread, uintptr_t key, uintptr_t sp,
			   uintptr_t probe)
{
	for (const struct record_frame *frame = thread->hot.top; frame_sp(frame) == sp; frame--) {
		if (frame->context->key == key &&
		    function_of(thread, frame->context)->probe == probe) {
			close_above(thread, frame - 1);
			return;
		}
	}
}

bool percall_match_enter(struct record_thread *thread, const struct record_way *way, uintptr_t key,
			 uintptr_t sp, uintptr_t probe, uintptr_t caller)
{
	if (!find_stack(thread, sp))
		return false;
	close_below(thread, sp + (way->match == RECORD_MATCH_SP));
	if (way->match == RECORD_MATCH_SP || stack_is_empty(thread))
		return true;
	if (is_own_entry(thread, key, sp, probe))
		close_below(thread, frame_end(thread, sp, caller));
	else
		close_repeated(thread, key, sp, probe);
	return true;
}

void percall_match_learn(struct record_thread *thread, struct segment_node *node, uintptr_t sp)
{
	uint32_t gap = thread->hot.top->sp - sp, low = node->gap, high = low + node->gap_range;

	if ((int32_t)(gap - low) < 0)
		low = gap;
	else if ((int32_t)(gap - high) > 0)
		high = gap;
	if (node->gap == RECORD_NO_GAP || high - low >= STACK_NEAR_BYTES)
		low = high = gap;
	node->gap = low;
	node->gap_range = high - low;
}

void percall_match_unwind(struct record_thread *thread, uintptr_t sp)
{
	/* Calls under way when recording began return all the time; that is no switch of stacks. */
	if (stack_is_empty(thread) && !switch_to_nearer(thread, sp, SLACK_BYTES))
		return;
	if ((sp - frame_sp(thread->hot.top) < SLACK_BYTES / 4 &&
	     !in_alternate(thread->stack, frame_sp(thread->hot.top))) ||
	    find_stack(thread, sp))
		close_below(thread, sp);
}

bool percall_match_exit(struct record_thread *thread, uintptr_t key, uintptr_t sp)
{
	const struct record_frame *frame = thread->hot.top;
	uintptr_t group;

	if (frame->context->key != key || sp - frame_sp(frame) >= SLACK_BYTES)
		switch_to_nearer(thread, sp, SLACK_BYTES);

	/* At or below @sp: it may have given up its frame, and jumped to the hook. */
	for (frame = thread->hot.top; frame != thread->stack->frames; frame--) {
		if (frame_sp(frame) > sp && !in_alternate(thread->stack, frame_sp(frame)))
			break;
		if (frame->context->key == key && frame_sp(frame) <= sp &&
		    (sp - frame_sp(frame) < SLACK_BYTES || on_this_stack(thread, sp))) {
			close_above(thread, frame);
			return true;
		}
	}
	/* The first above it: it may have called alloca(). */
	for (group = frame_sp(frame); frame != thread->stack->frames && frame_sp(frame) == group;
	     frame--) {
		if (frame->context->key == key && group - sp < LARGEST_FRAME) {
			close_above(thread, frame);
			return true;
		}
	}
	percall_match_unwind(thread, sp);
	return false;
}
