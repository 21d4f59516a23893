// SPDX-License-Identifier: MIT
/* The processes of a session, from their first sign of life to their end. */
#include "tools/profile/profile.h"
#include "tools/session/internal.h"
#include "tools/util/output.h"
#include "tools/util/proc.h"

#include <signal.h>
#include <unistd.h>

#define CHECKS_PER_STEP 256

struct process *process_new(struct session *session, pid_t pid)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = pid;
	process->parent_pid = pid == session->pid ? 0 : MAX(proc_status_number(pid, "PPid"), 0);
	process->serial = session->all->len;
	process->command = proc_command(pid) ?: g_strdup("");
	g_ptr_array_add(session->all, process);
	g_ptr_array_add(session->running, process);
	g_hash_table_insert(session->by_pid, GINT_TO_POINTER(pid), process);
	return process;
}

struct process *process_get(struct session *session, pid_t pid, uid_t user, uint64_t image)
{
	struct process *before = g_hash_table_lookup(session->by_pid, GINT_TO_POINTER(pid));
	struct process *process, *parent;

	/* A launched program that was not expected to call has no image yet. */
	if (before && (before->image == image || !before->image)) {
		before->image = image;
		before->user = user;
		return before;
	}
	if (before)
		process_end(session, before);

	process = process_new(session, pid);
	process->image = image;
	process->user = user;
	parent = g_hash_table_lookup(session->by_pid, GINT_TO_POINTER(process->parent_pid));
	if (parent && parent->image == image)
		process->forked_from = parent;
	else
		process->forked_from = g_hash_table_lookup(session->by_image, &image);

	if (process->forked_from) {
		process->program = process->forked_from->program;
	} else {
		program_examine_process(pid, &process->program);
		g_hash_table_insert(session->by_image, &process->image, process);
	}
	/* An orphan's parent is the tool by now. */
	if (process->parent_pid == getpid())
		process->parent_pid = before		     ? before->parent_pid
				      : process->forked_from ? process->forked_from->pid
							     : 0;
	for_each_way(session, i, appeared)
		ways[i]->appeared(session->states[i], process);
	return process;
}

void process_end(struct session *session, struct process *process)
{
	process->ended = true;
	g_ptr_array_remove_fast(session->running, process);
	g_hash_table_remove(session->by_pid, GINT_TO_POINTER(process->pid));
	process_intern(process, session->totals);
	for_each_way(session, i, ended)
		ways[i]->ended(session->states[i], process, session->totals);
}

/* Asking each in turn needs no descriptors, of which a thousand children would take too many. */
void process_end_gone(struct session *session)
{
	for (unsigned int left = MIN(session->running->len, CHECKS_PER_STEP); left; left--) {
		struct process *process =
			session->running->pdata[session->next_check++ % session->running->len];

		if (kill(process->pid, 0) && errno == ESRCH)
			process_end(session, process);
	}
}

void process_end_all(struct session *session)
{
	for (unsigned int i = 0; session->running->len; i++) {
		struct process *process = session->all->pdata[i];

		if (!process->ended)
			process_end(session, process);
	}
}

void process_free(void *data)
{
	struct process *process = data;

	g_free(process->command);
	g_free(process);
}

void **process_data(struct process *process, const struct way *way)
{
	int i = 0;

	while (ways[i] && ways[i] != way)
		i++;
	g_assert(ways[i]);
	return &process->way_data[i];
}

uint32_t process_intern(const struct process *process, struct profile *profile)
{
	uint32_t index = profile_process(profile, process->pid, process->command);

	profile->processes[index].parent = process->parent_pid;
	profile->processes[index].rank = output_rank();
	return index;
}
