// SPDX-License-Identifier: MIT
/*
 * A JIT may buffer its files, so a name can arrive long after the code ran. With a jitdump, whose
 * records have times, stacks wait until it has reached theirs. Any address that still has no name
 * is folded as it is, and gets the first one that turns up.
 */
#include "tools/sample/fold.h"

#include "tools/profile/profile.h"
#include "tools/unwind/unwind.h"
#include "tools/util/filter.h"

#define WAITING_SIZE_MAX (16 << 20)
#define UNNAMED_PER_TASK 16384
#define UNNAMED_MAX (1 << 20)

void folder_init(struct folder *folder, struct profile *names, struct filter *filter,
		 uint32_t columns, uint32_t max_paths)
{
	*folder = (struct folder){
		.names = names,
		.filter = filter_is_empty(filter) ? NULL : filter,
		.unnamed = g_array_new(false, false, sizeof(uint32_t)),
		.wanted = g_array_new(false, true, sizeof(int8_t)),
		.functions = g_array_new(false, false, sizeof(uint32_t)),
	};
	tree_init(&folder->tree, columns, max_paths);
}

void folder_clear(struct folder *folder)
{
	tree_clear(&folder->tree);
	g_array_unref(folder->unnamed);
	g_array_unref(folder->wanted);
	g_array_unref(folder->functions);
}

static uint32_t nameless(struct folder *folder)
{
	profile_note(
		folder->names,
		"Some generated code has no name. Have its runtime write a jitdump or a perf map; Node does under \"percall run\" unless it builds a snapshot, or with --perf-basic-prof.");
	return profile_function(folder->names, profile_module(folder->names, "[jit]", ""),
				"[generated code]", NULL, 0);
}

uint32_t fold_function(struct folder *folder, uint32_t function)
{
	if (function & FUNCTION_UNNAMED)
		function = g_array_index(folder->unnamed, uint32_t, function & ~FUNCTION_UNNAMED);
	return function == PROFILE_NONE ? nameless(folder) : function;
}

/* Entry 0 stands for every address past the limits. */
static uint32_t unnamed_function(struct folder *folder, struct task *task, uint64_t address)
{
	const uint32_t none = PROFILE_NONE;
	uint32_t index;

	if (!folder->unnamed->len)
		g_array_append_val(folder->unnamed, none);
	if (!task->unnamed)
		task->unnamed = g_hash_table_new(NULL, NULL);
	index = GPOINTER_TO_UINT(g_hash_table_lookup(task->unnamed, GSIZE_TO_POINTER(address)));
	if (!index && g_hash_table_size(task->unnamed) < UNNAMED_PER_TASK &&
	    folder->unnamed->len < UNNAMED_MAX) {
		index = folder->unnamed->len;
		g_array_append_val(folder->unnamed, none);
		g_hash_table_insert(task->unnamed, GSIZE_TO_POINTER(address),
				    GUINT_TO_POINTER(index));
	}
	return index | FUNCTION_UNNAMED;
}

static bool is_wanted(struct folder *folder, uint32_t id)
{
	const struct profile_function *function;
	int8_t *wanted;

	if (!folder->filter || id & FUNCTION_UNNAMED)
		return true;
	if (id >= folder->wanted->len)
		g_array_set_size(folder->wanted, id + 1);
	wanted = &g_array_index(folder->wanted, int8_t, id);
	function = &folder->names->functions[id];
	if (!*wanted)
		*wanted =
			function->flags & FUNCTION_SYNTHETIC ||
					filter_wants(folder->filter,
						     folder->names->modules[function->module].path,
						     function->name, NULL)
				? 1
				: -1;
	return *wanted > 0;
}

static void add(struct folder *folder, struct task *task, const struct stack *stack,
		struct tree *tree)
{
	uint32_t *functions;
	size_t depth = 0;

	g_array_set_size(folder->functions, stack->depth + 1);
	functions = (uint32_t *)folder->functions->data;
	for (size_t i = stack->depth; i--;) {
		uint64_t frame = stack->frames[i], address = frame & ~FRAME_GENERATED;
		uint32_t function = frame;

		if (frame & FRAME_GENERATED) {
			struct jit_code *code = jit_find(task->space.jit, address);

			function = code ? jit_intern(code, folder->names)
					: unnamed_function(folder, task, address);
		}
		if (is_wanted(folder, function))
			functions[depth++] = function;
	}
	if (!depth)
		functions[depth++] = profile_synthetic(folder->names, "[filtered out]");
	tree_add(tree, stack->slot, functions, depth, stack->column, stack->weight);
}

static size_t size_of(const struct stack *stack)
{
	return sizeof(*stack) + stack->depth * sizeof(*stack->frames);
}

static void add_waiting(struct folder *folder, struct task *task, uint64_t until_ns)
{
	struct stack *stack;

	while ((stack = g_queue_peek_head(&task->waiting)) &&
	       (stack->time_ns <= until_ns || folder->waiting_size > WAITING_SIZE_MAX)) {
		jit_advance(task->space.jit, stack->time_ns);
		add(folder, task, stack, &folder->tree);
		folder->waiting_size -= size_of(stack);
		g_free(g_queue_pop_head(&task->waiting));
	}
}

void fold_catch_up(struct folder *folder, struct task *task, uint64_t time_ns)
{
	if (task->waiting.length)
		add_waiting(folder, task, jit_known_until(task->space.jit));
	jit_advance(task->space.jit, time_ns);
}

void fold(struct folder *folder, struct task *task, const struct stack *stack, bool generated)
{
	struct stack *copy;

	if (!generated || stack->time_ns <= jit_known_until(task->space.jit)) {
		add(folder, task, stack, &folder->tree);
		return;
	}
	copy = g_malloc(size_of(stack));
	*copy = *stack;
	copy->frames = memcpy(copy + 1, stack->frames, stack->depth * sizeof(*stack->frames));
	g_queue_push_tail(&task->waiting, copy);
	folder->waiting_size += size_of(stack);
}

static void name_unnamed(struct folder *folder, struct task *task)
{
	void *address, *index;
	GHashTableIter each;

	if (!task->unnamed)
		return;
	g_hash_table_iter_init(&each, task->unnamed);
	while (g_hash_table_iter_next(&each, &address, &index)) {
		struct jit_code *code = jit_find(task->space.jit, GPOINTER_TO_SIZE(address));

		if (!code)
			continue;
		g_array_index(folder->unnamed, uint32_t, GPOINTER_TO_UINT(index)) =
			jit_intern(code, folder->names);
		g_hash_table_iter_remove(&each);
	}
}

void fold_preview(struct folder *folder, struct task *task, struct tree *tree)
{
	for (GList *link = task->waiting.head; link; link = link->next)
		add(folder, task, link->data, tree);
	name_unnamed(folder, task);
}

void fold_finish(struct folder *folder, struct task *task)
{
	add_waiting(folder, task, UINT64_MAX);
	if (task->unnamed)
		jit_advance_maps(task->space.jit);
	name_unnamed(folder, task);
	g_clear_pointer(&task->unnamed, g_hash_table_unref);
}
