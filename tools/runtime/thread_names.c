// SPDX-License-Identifier: MIT
#include "tools/runtime/thread_names.h"

#include "lib/agent/agent.h"
#include "tools/profile/profile.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

/* A server may start threads for ever. Later ones keep the kernel's names. */
#define NAMES_MAX 65536

static void *key_of(pid_t pid, pid_t tid)
{
	return GSIZE_TO_POINTER((uint64_t)pid << 32 | (uint32_t)tid);
}

GHashTable *thread_names_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
}

/* What the tool calls the thread, if the process is in another PID namespace; else 0. */
static pid_t outer_id(struct thread_namer *namer, pid_t tid)
{
	g_autoptr(GArray) threads = NULL;

	if (!namer->outer_ids) {
		namer->outer_ids = g_hash_table_new(NULL, NULL);
		if (task_inner_id(namer->pid) != namer->pid)
			threads = proc_threads(namer->pid);
	}
	for (size_t i = 0; threads && i < threads->len; i++) {
		pid_t id = g_array_index(threads, pid_t, i);

		g_hash_table_insert(namer->outer_ids, GINT_TO_POINTER(task_inner_id(id)),
				    GINT_TO_POINTER(id));
	}
	return GPOINTER_TO_INT(g_hash_table_lookup(namer->outer_ids, GINT_TO_POINTER(tid)));
}

void thread_names_add(void *data, pid_t tid, const char *name, const char *other)
{
	char *names[] = { (char *)(name ?: ""), (char *)(other ?: ""), NULL };
	struct thread_namer *namer = data;
	const char *const *known =
		(const char *const *)g_hash_table_lookup(namer->table, key_of(namer->pid, tid));

	if (known ? g_strv_equal(known, (const char *const *)names)
		  : g_hash_table_size(namer->table) >= NAMES_MAX)
		return;
	/* Samples know a thread by the tool's number for it, and probes by its own. */
	g_hash_table_insert(namer->table, key_of(namer->pid, tid), (void *)g_strdupv(names));
	tid = outer_id(namer, tid);
	if (tid)
		g_hash_table_insert(namer->table, key_of(namer->pid, tid),
				    (void *)g_strdupv(names));
}

void thread_namer_clear(struct thread_namer *namer)
{
	if (namer->outer_ids)
		g_hash_table_unref(namer->outer_ids);
	namer->outer_ids = NULL;
}

void thread_names_apply(GHashTable *table, struct profile *profile)
{
	for (uint32_t i = 0; g_hash_table_size(table) && i < profile->nr_threads; i++) {
		struct profile_thread *thread = &profile->threads[i];
		char **name = (char **)g_hash_table_lookup(
			table, key_of(profile->processes[thread->process].pid, thread->tid));

		for (; name && *name; name++) {
			if (strlen(*name) > KERNEL_NAME_BYTES &&
			    strlen(thread->name) == KERNEL_NAME_BYTES &&
			    g_str_has_prefix(*name, thread->name))
				thread->name = profile_string(profile, *name);
		}
	}
}
