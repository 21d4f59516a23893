/* SPDX-License-Identifier: MIT */
/* The processes and threads that are being sampled now. */
#ifndef TOOLS_SAMPLE_TASKS_H
#define TOOLS_SAMPLE_TASKS_H

#include "tools/sample/ledger.h"
#include "tools/unwind/space.h"

#define NO_SLOT UINT32_MAX

struct task_thread {
	pid_t tid;
	pid_t origin; /* see struct sample */
	uint32_t slot;
	bool gone;
	char name[TASK_NAME_SIZE];
};

/**
 * struct task - one program in one process
 * @account:	NULL until it is first sampled
 * @batch:	in which its JIT's files were last read
 * @waiting:	stacks whose generated code cannot be named yet; see fold.c, as for @unnamed
 * @stale:	it may have mapped code unnoticed
 * @gone:	it was found dead, and goes at the next sweep, once its last samples are in
 */
struct task {
	struct space space;
	pid_t parent;
	char *command;
	char name[TASK_NAME_SIZE];
	struct account *account;
	GHashTable *threads;
	uint64_t batch;
	GQueue waiting;
	GHashTable *unnamed;
	bool stale, gone;
};

/* @finish is called with @data for each task before it is freed. */
struct tasks {
	GHashTable *by_pid;
	struct ledger ledger;
	void (*finish)(void *data, struct task *task);
	void *data;
};

void tasks_init(struct tasks *tasks, void (*finish)(void *data, struct task *task), void *data);
void tasks_clear(struct tasks *tasks);

/* A process that was not known is read from /proc. */
struct task *tasks_get(struct tasks *tasks, pid_t pid);
struct task *tasks_find(const struct tasks *tasks, pid_t pid);

/* Reads every process on the machine, before it can end. */
void tasks_get_all(struct tasks *tasks);

/* Reads the mappings and the name of a process again, for a source that does not report them. */
struct task *tasks_refresh(struct tasks *tasks, pid_t pid);

/* A new process or, if @pid is @parent_pid, a new thread. */
void tasks_forked(struct tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid, pid_t parent_tid);

/* The task that comes of it has nothing mapped. */
struct task *tasks_execed(struct tasks *tasks, pid_t pid, const char *name);

void tasks_renamed(struct tasks *tasks, pid_t pid, pid_t tid, const char *name);
void task_set_command(struct task *task, const char *command);

struct task_thread *task_thread(struct task *task, pid_t tid);
uint32_t tasks_slot(struct tasks *tasks, struct task *task, struct task_thread *thread);

/* Forgets what had ended at the last sweep; or, with @all, everything. */
void tasks_sweep(struct tasks *tasks, bool all);

#endif
