/* SPDX-License-Identifier: MIT */
/*
 * Gives generated code in unwound stacks its names, folds the stacks, and makes profiles of them.
 */
#ifndef TOOLS_SAMPLE_FOLD_H
#define TOOLS_SAMPLE_FOLD_H

#include "tools/sample/tasks.h"
#include "tools/sample/tree.h"

struct filter;

/* A function with this flag is an index into struct folder's @unnamed. */
#define FUNCTION_UNNAMED (1U << 30)

/* An unwound sample. @frames are as in struct chain. */
struct stack {
	uint64_t time_ns, weight;
	uint32_t slot, column;
	size_t depth;
	const uint64_t *frames;
};

/**
 * struct folder - see above
 * @unnamed:	the function of each address that had no name when it was sampled, or PROFILE_NONE
 * @wanted:	by function: 1 or -1 as @filter says, 0 if it was not asked yet
 * @waiting_size: bytes, over all tasks
 */
struct folder {
	struct profile *names;
	struct filter *filter;
	struct tree tree;
	GArray *unnamed, *wanted, *functions;
	size_t waiting_size;
};

void folder_init(struct folder *folder, struct profile *names, struct filter *filter,
		 uint32_t columns, uint32_t max_paths);
void folder_clear(struct folder *folder);

/* Folds the stacks of @task that can be named by now, and moves its JIT on to @time_ns. */
void fold_catch_up(struct folder *folder, struct task *task, uint64_t time_ns);

void fold(struct folder *folder, struct task *task, const struct stack *stack, bool generated);

/* Makes the best of the names that @task has now. Its waiting stacks go into @tree, and stay. */
void fold_preview(struct folder *folder, struct task *task, struct tree *tree);

/* The same for good. */
void fold_finish(struct folder *folder, struct task *task);

/* What a function of the tree stands for in @folder->names. */
uint32_t fold_function(struct folder *folder, uint32_t function);

#endif
