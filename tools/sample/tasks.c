// SPDX-License-Identifier: MIT
#include "tools/sample/tasks.h"

#include <errno.h>
#include <signal.h>

#include "tools/util/proc.h"

void tasks_init(struct tasks *tasks, void (*finish)(void *data, struct task *task), void *data)
{
	*tasks = (struct tasks){ .by_pid = g_hash_table_new(NULL, NULL),
				 .finish = finish,
				 .data = data };
	ledger_init(&tasks->ledger);
}

void tasks_clear(struct tasks *tasks)
{
	tasks_sweep(tasks, true);
	g_hash_table_unref(tasks->by_pid);
	ledger_clear(&tasks->ledger);
}

static void read_name(pid_t id, char *name, const char *otherwise)
{
	g_autofree char *text = proc_read(id, "comm", NULL);

	g_strlcpy(name, text ? g_strchomp(text) : otherwise, TASK_NAME_SIZE);
}

static void release_thread(struct tasks *tasks, struct task_thread *thread)
{
	if (thread->slot != NO_SLOT)
		ledger_release_slot(&tasks->ledger, thread->slot);
	thread->slot = NO_SLOT;
}

static void sweep_threads(struct tasks *tasks, struct task *task, bool all)
{
	struct task_thread *thread;
	GHashTableIter each;

	g_hash_table_iter_init(&each, task->threads);
	while (g_hash_table_iter_next(&each, NULL, (void **)&thread)) {
		if (all || thread->gone) {
			release_thread(tasks, thread);
			g_hash_table_iter_remove(&each);
		} else {
			thread->gone = tgkill(task->space.pid, thread->tid, 0) && errno == ESRCH;
		}
	}
}

static void task_free(struct tasks *tasks, struct task *task)
{
	tasks->finish(tasks->data, task);
	sweep_threads(tasks, task, true);
	g_hash_table_unref(task->threads);
	space_clear(&task->space);
	g_free(task->command);
	g_free(task);
}

struct task *tasks_find(const struct tasks *tasks, pid_t pid)
{
	return g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
}

static struct task *task_new(struct tasks *tasks, pid_t pid, const struct task *parent)
{
	struct task *task = g_new0(struct task, 1), *old = tasks_find(tasks, pid);

	space_init(&task->space, pid, parent ? &parent->space : NULL);
	task->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (old)
		task_free(tasks, old);
	g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), task);
	return task;
}

struct task *tasks_get(struct tasks *tasks, pid_t pid)
{
	struct task *task = tasks_find(tasks, pid);

	if (task)
		return task;
	task = task_new(tasks, pid, NULL);
	read_name(pid, task->name, "");
	task->command = proc_command(pid);
	space_refresh(&task->space);
	return task;
}

void tasks_get_all(struct tasks *tasks)
{
	g_autoptr(GArray) pids = proc_all();

	for (unsigned int i = 0; i < pids->len; i++)
		tasks_get(tasks, g_array_index(pids, pid_t, i));
}

static struct task_thread *thread_new(struct task *task, pid_t tid)
{
	struct task_thread *thread = g_new(struct task_thread, 1);

	*thread = (struct task_thread){ .tid = tid, .slot = NO_SLOT };
	g_hash_table_insert(task->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

struct task_thread *task_thread(struct task *task, pid_t tid)
{
	struct task_thread *thread = g_hash_table_lookup(task->threads, GINT_TO_POINTER(tid));

	if (!thread) {
		thread = thread_new(task, tid);
		read_name(tid, thread->name, task->name);
	}
	return thread;
}

void tasks_forked(struct tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid, pid_t parent_tid)
{
	struct task *parent = tasks_get(tasks, parent_pid), *task = parent;
	struct task_thread *old;
	char name[TASK_NAME_SIZE];

	g_strlcpy(name, task_thread(parent, parent_tid)->name, sizeof(name));
	if (pid != parent_pid) {
		task = task_new(tasks, pid, parent);
		task->parent = parent_pid;
		task->command = g_strdup(parent->command);
		g_strlcpy(task->name, name, sizeof(task->name));
	}
	old = g_hash_table_lookup(task->threads, GINT_TO_POINTER(tid));
	if (old)
		release_thread(tasks, old);
	g_strlcpy(thread_new(task, tid)->name, name, sizeof(name));
}

struct task *tasks_execed(struct tasks *tasks, pid_t pid, const char *name)
{
	struct task *old = tasks_find(tasks, pid), *task;
	struct account *account =
		old && old->account && !old->account->shared ? old->account : NULL;
	struct task_thread *leader = account ? task_thread(old, pid) : NULL;
	uint32_t slot = leader ? leader->slot : NO_SLOT;
	pid_t parent = old ? old->parent : 0;
	g_autofree char *command = proc_command(pid);

	if (leader)
		leader->slot = NO_SLOT;
	task = task_new(tasks, pid, NULL);
	task->parent = parent;
	task->account = account;
	thread_new(task, pid)->slot = slot;
	tasks_renamed(tasks, pid, pid, name);
	task_set_command(task, command ?: name);
	return task;
}

void tasks_renamed(struct tasks *tasks, pid_t pid, pid_t tid, const char *name)
{
	struct task *task = tasks_get(tasks, pid);
	struct task_thread *thread = task_thread(task, tid);

	g_strlcpy(thread->name, name, sizeof(thread->name));
	if (thread->slot != NO_SLOT)
		ledger_name_slot(&tasks->ledger, thread->slot, name);
	if (tid == pid)
		g_strlcpy(task->name, name, sizeof(task->name));
}

struct task *tasks_refresh(struct tasks *tasks, pid_t pid)
{
	struct task *task = tasks_get(tasks, pid);
	char name[TASK_NAME_SIZE];

	space_refresh(&task->space);
	read_name(pid, name, task->name);
	tasks_renamed(tasks, pid, pid, name);
	return task;
}

void task_set_command(struct task *task, const char *command)
{
	g_free(task->command);
	task->command = g_strdup(command);
	if (task->account && !task->account->shared) {
		g_free(task->account->command);
		task->account->command = g_strdup(command);
	}
}

uint32_t tasks_slot(struct tasks *tasks, struct task *task, struct task_thread *thread)
{
	if (!task->account)
		task->account = ledger_open_account(&tasks->ledger, task->space.pid, task->parent,
						    task->name, task->command ?: task->name);
	if (thread->slot == NO_SLOT)
		thread->slot =
			ledger_take_slot(&tasks->ledger, task->account, thread->tid, thread->name);
	return thread->slot;
}

void tasks_sweep(struct tasks *tasks, bool all)
{
	GHashTableIter each;
	struct task *task;

	g_hash_table_iter_init(&each, tasks->by_pid);
	while (g_hash_table_iter_next(&each, NULL, (void **)&task)) {
		if (all || task->gone) {
			g_hash_table_iter_remove(&each);
			task_free(tasks, task);
		} else {
			task->gone = kill(task->space.pid, 0) && errno == ESRCH;
			sweep_threads(tasks, task, false);
		}
	}
}
