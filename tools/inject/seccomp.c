// SPDX-License-Identifier: MIT
/* Runs a process's seccomp filters on the system calls that libpercall makes. */
#include "tools/inject/seccomp.h"
#include "tools/inject/thread.h"
#include "tools/util/proc.h"

#include <sys/ptrace.h>
#include <unistd.h>

static struct seccomp_verdict judge_filters(pid_t tid, unsigned int callers)
{
	g_autofree struct sock_filter *filter = g_new(struct sock_filter, BPF_MAXINSNS);
	struct seccomp_verdict verdict = {};
	long length;

	for (long i = 0; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, i, filter)) >= 0; i++) {
		verdict.perf_is_fatal |= !!percall_fatal_call(filter, length, PERCALL_FOR_PERF);
		verdict.fatal = verdict.fatal ?: percall_fatal_call(filter, length, callers);
	}
	verdict.unknown = errno != ENOENT;
	verdict.perf_is_fatal |= verdict.unknown;
	return verdict;
}

struct seccomp_verdict seccomp_judge(pid_t pid, unsigned int callers)
{
	struct seccomp_verdict verdict = { .unknown = true, .perf_is_fatal = true };
	pid_t tid = proc_live_thread(pid);
	long mode = proc_status_number(tid, "Seccomp");
	struct stopped_thread thread;

	/* In the same container it has the tool's own filters, which the tool has survived. */
	if (mode <= 0 || (mode == proc_status_number(getpid(), "Seccomp") &&
			  proc_status_number(tid, "Seccomp_filters") ==
				  proc_status_number(getpid(), "Seccomp_filters")))
		return (struct seccomp_verdict){};
	if (!thread_stop(&thread, tid)) {
		verdict = judge_filters(tid, callers);
		thread_resume(&thread);
	}
	return verdict;
}
