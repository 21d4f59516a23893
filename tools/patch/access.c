// SPDX-License-Identifier: MIT
#include "tools/patch/access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/inject/thread.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#define NEEDS_TRACER \
	"this kernel lets only a tracer write to code, and %s; boot with proc_mem.force_override=always"

static char *explain_refusal(pid_t pid, int err)
{
	long yama = proc_setting("/proc/sys/kernel/yama/ptrace_scope", 0);

	if (err != EACCES && err != EPERM)
		return g_strdup_printf("percall cannot open a process's memory: %s",
				       g_strerror(err));
	if (yama >= 3)
		return g_strdup("Yama shuts everyone out of other processes' memory "
				"(kernel.yama.ptrace_scope is 3); set that to 1 for the next boot");
	if (yama == 2)
		return g_strdup("Yama lets only root into other processes' memory "
				"(kernel.yama.ptrace_scope is 2); run percall with sudo, or "
				"'sysctl kernel.yama.ptrace_scope=1'");
	if (!inject_may_read(pid, NULL))
		return g_strdup(
			"a process has changed its user or turned off core dumps, which shuts "
			"percall out; run percall with sudo");
	return g_strdup("percall may not open a process's memory, probably because of SELinux or "
			"AppArmor; see the audit log");
}

int access_open_launched(pid_t pid, GError **error)
{
	int memory = proc_open(proc_live_thread(pid), "mem", O_RDWR);
	g_autofree char *why = memory < 0 ? explain_refusal(pid, errno) : NULL;

	if (why)
		fail(error, "%s", why);
	return memory;
}

/* @held has a tid of 0 unless this succeeds. */
static bool stop(struct stopped_thread *held, pid_t tid, GError **error)
{
	/* thread_stop() would wait for a while in the hope that the other tracer goes away. */
	int err = proc_status_number(tid, "TracerPid") > 0 ? EBUSY : thread_stop(held, tid);

	if (!err)
		return true;
	held->tid = 0;
	return fail(error, NEEDS_TRACER,
		    err == EBUSY ? "the process has one already" : "percall may not be one");
}

static bool can_map(int protection)
{
	void *page = mmap(NULL, PATCH_PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return page != MAP_FAILED && !munmap(page, PATCH_PAGE);
}

/* The program will inherit whatever confines the tool, so much can be tried on the tool itself. */
bool access_try(pid_t child, GError **error)
{
	struct stopped_thread held;
	int memory;

	if (!can_map(PROT_READ | PROT_EXEC))
		return fail(error,
			    "SELinux or a seccomp filter forbids executable memory that comes "
			    "from no file; allow that (execmem)");
	/* A tool that has file capabilities is closed to others, and so is its child until then. */
	if (prctl(PR_GET_DUMPABLE) != 1)
		return true;
	memory = access_open_launched(child, error);
	if (memory < 0)
		return false;
	close(memory);
	if (!memory_needs_tracer() || can_map(PROT_READ | PROT_WRITE | PROT_EXEC))
		return true;
	if (!stop(&held, child, error))
		return false;
	thread_resume(&held);
	return true;
}

/* The asker gives its id in its own PID namespace, and is not to be trusted. */
static pid_t choose_thread(const struct target *target)
{
	pid_t pid = target->process->pid;
	g_autoptr(GArray) tids = NULL;

	if (target->asker == pid)
		return pid;
	if (proc_status_number(target->asker, "Tgid") == pid)
		return target->asker;
	tids = proc_threads(pid);
	for (unsigned int i = 0; target->asker && i < tids->len; i++)
		if (task_inner_id(g_array_index(tids, pid_t, i)) == target->asker)
			return g_array_index(tids, pid_t, i);
	return proc_live_thread(pid);
}

bool access_hold(struct target *target, GError **error)
{
	if (target->held.tid || !memory_needs_tracer())
		return true;
	if (!stop(&target->held, choose_thread(target), error))
		return false;
	if (proc_image(target->process->pid) == target->image)
		return true;
	access_release(target);
	return fail(error, "process %d has exec'd", target->process->pid);
}

void access_release(struct target *target)
{
	if (target->held.tid)
		thread_resume(&target->held);
	target->held.tid = 0;
}
