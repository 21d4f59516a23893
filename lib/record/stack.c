// SPDX-License-Identifier: MIT
#include "lib/record/stack.h"
#include "lib/record/call.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"
#include "lib/record/tree.h"

/* With its header, one page. */
#define FIRST_ROOM 32

struct stack_mapping {
	struct stack_mapping *older;
	size_t bytes;
};

/* Pages for @head bytes, and after them the arrays for @room frames. */
static struct stack_mapping *map_frames(size_t head, uint32_t room, uint32_t slots)
{
	size_t events = slots > 1 ? slots * sizeof(struct record_clock) : 0;
	size_t bytes =
		sizeof(struct stack_mapping) + head + room * (sizeof(struct record_frame) + events);
	struct stack_mapping *mapping = percall_memory_map(bytes);

	if (mapping)
		mapping->bytes = bytes;
	return mapping;
}

static void set_frames(struct record_stack *stack, struct stack_mapping *mapping, size_t head,
		       uint32_t room)
{
	mapping->older = stack->mapping;
	stack->mapping = mapping;
	stack->room = room;
	stack->frames = (void *)((char *)(mapping + 1) + head);
	stack->events = (void *)(stack->frames + room);
}

static void unmap_stack(struct record_stack *stack)
{
	struct stack_mapping *mapping = stack ? stack->mapping : NULL;

	while (mapping) {
		struct stack_mapping *older = mapping->older;

		percall_memory_unmap(mapping, mapping->bytes);
		mapping = older;
	}
}

struct record_stack *percall_stack_new(struct record_thread *thread)
{
	struct record_stack *stack = thread->spare_stack;

	thread->spare_stack = NULL;
	if (!stack) {
		struct stack_mapping *mapping =
			map_frames(sizeof(*stack), FIRST_ROOM, thread->slots);

		if (!mapping) {
			record_trouble(thread, SEGMENT_NO_MEMORY);
			return NULL;
		}
		stack = (void *)(mapping + 1);
		stack->slots = thread->slots;
		set_frames(stack, mapping, sizeof(*stack), FIRST_ROOM);
	}
	stack->own = stack->announced = false;
	stack->low = stack->high = stack->alternate_bytes = 0;
	stack->frames->context = thread->root;
	return stack;
}

void percall_stack_free(struct record_thread *thread, struct record_stack *stack)
{
	if (!thread->spare_stack && stack->slots == thread->slots)
		thread->spare_stack = stack;
	else
		unmap_stack(stack);
}

void percall_stack_use(struct record_thread *thread, struct record_stack *stack,
		       struct record_frame *top)
{
	thread->stack = stack;
	thread->hot.top = top;
	thread->hot.last = stack->frames + stack->room - 1;
}

bool percall_stack_start(struct record_thread *thread)
{
	struct record_stack *stack;

	/* The old frames were kept until now, for a probe that a signal handler had interrupted. */
	if (thread->stack)
		percall_stack_free(thread, thread->stack);
	thread->stack = NULL;
	if (thread->spare_stack && thread->spare_stack->slots != thread->slots) {
		unmap_stack(thread->spare_stack);
		thread->spare_stack = NULL;
	}
	stack = percall_stack_new(thread);
	if (!stack)
		return false;
	stack->own = true;
	percall_stack_use(thread, stack, stack->frames);
	clock_set_anchor(thread, thread->root);
	return true;
}

void percall_stack_stop(struct record_thread *thread)
{
	if (thread->stack)
		thread->hot.top = thread->stack->frames;
}

static void grow(void *context)
{
	struct record_thread *thread = context;
	struct record_stack *stack = thread->stack;
	struct stack_mapping *mapping = map_frames(0, stack->room * 4, stack->slots);
	const struct record_frame *frames = stack->frames;
	const struct record_clock *events = stack->events;
	size_t count = stack->room;

	if (!mapping)
		return;
	set_frames(stack, mapping, 0, stack->room * 4);
	__builtin_memcpy(stack->frames, frames, count * sizeof(*frames));
	if (thread->hot.many)
		__builtin_memcpy(stack->events, events, count * stack->slots * sizeof(*events));
	percall_stack_use(thread, stack, stack->frames + count - 1);
}

bool percall_stack_make_room(struct record_thread *thread)
{
	if (thread->hot.top != thread->hot.last)
		return true;
	if (thread->stack->room >= RECORD_MAX_DEPTH) {
		record_trouble(thread, SEGMENT_TOO_DEEP);
		return false;
	}
	if (thread->header->troubles & SEGMENT_NO_MEMORY)
		return false;
	percall_clock_stop(thread);
	percall_shield(grow, thread);
	if (thread->hot.top == thread->hot.last)
		record_trouble(thread, SEGMENT_NO_MEMORY);
	return thread->hot.top != thread->hot.last;
}

static void copy_text(char *to, size_t room, const char *text)
{
	memory_copy(to, text, memory_length(text, room - 1));
}

void percall_stack_unbalanced(struct record_thread *thread, const struct percall_site *site)
{
	for (int i = 0; i < SEGMENT_UNBALANCED; i++) {
		struct segment_unbalanced *entry = &thread->header->unbalanced[i];
		uint64_t there = 0;

		if (__atomic_compare_exchange_n(&entry->key, &there, (uintptr_t)site, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
			copy_text(entry->name, sizeof(entry->name), site->name);
			copy_text(entry->file, sizeof(entry->file), site->file);
			entry->line = site->line;
		} else if (there != (uintptr_t)site) {
			continue;
		}
		__atomic_fetch_add(&entry->times, 1, __ATOMIC_RELEASE);
		return;
	}
}

void percall_stack_close(struct record_thread *thread, bool returned)
{
	struct record_frame *frame = thread->hot.top;
	const struct segment_node *context = frame->context;

	if (!returned && context->key &&
	    function_of(thread, context)->site_flags & PERCALL_SITE_BEGIN)
		percall_stack_unbalanced(thread, (const void *)(context->key & ~RECORD_SITE));
	if (frame->sp & RECORD_TIMED) {
		percall_clock_stop(thread);
		percall_call_finish(thread, frame);
	}
	thread->hot.top = frame - 1;
}

void percall_stack_close_all(struct record_thread *thread)
{
	while (!stack_is_empty(thread))
		percall_stack_close(thread, false);
}

void percall_stack_inherit(struct record_thread *thread, uintptr_t key, uintptr_t sp,
			   unsigned int way)
{
	struct segment_node *node =
		key ? percall_tree_child(thread, thread->hot.top->context, key, way) : NULL;
	struct record_frame *frame;

	if (!node || !figures_of(thread, node->context) || !percall_stack_make_room(thread))
		return;
	frame = stack_push(thread, node, sp);
	frame->node = node;
	call_start(thread, frame, CALL_INHERITED);
}
