// SPDX-License-Identifier: MIT
/* Runs a process's seccomp filters on the system calls that libpercall makes. */
#include "tools/inject/seccomp.h"
#include "tools/inject/thread.h"
#include "tools/util/proc.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

#define CALL(name)                \
	{                         \
		SYS_##name, #name \
	}

/* What dlopen() and the recorder call. A filter that only makes one fail does no harm. */
static const struct {
	int number;
	const char *name;
} needed[] = {
	CALL(clock_gettime), CALL(close),	 CALL(fcntl),	      CALL(ftruncate),
	CALL(getpid),	     CALL(getrusage),	 CALL(gettid),	      CALL(ioctl),
	CALL(madvise),	     CALL(memfd_create), CALL(mmap),	      CALL(mprotect),
	CALL(munmap),	     CALL(newfstatat),	 CALL(openat),	      CALL(prctl),
	CALL(prlimit64),     CALL(read),	 CALL(rt_sigaction),  CALL(rt_sigprocmask),
	CALL(timer_create),  CALL(timer_delete), CALL(timer_settime),
};

static bool condition_holds(uint16_t code, uint32_t value, uint32_t operand)
{
	switch (BPF_OP(code)) {
	case BPF_JEQ:
		return value == operand;
	case BPF_JGT:
		return value > operand;
	case BPF_JGE:
		return value >= operand;
	default:
		return value & operand;
	}
}

/*
 * Whether @filter lets a process live that makes system call @number, with arguments of 0. Knows
 * the instructions that libseccomp and hand-written filters use; any other counts as fatal.
 */
static bool seccomp_survives(const struct sock_filter *filter, size_t length, int number)
{
	const struct seccomp_data call = { .nr = number, .arch = OWN_ARCH };
	uint32_t value = 0;

	for (size_t at = 0; at < length; at++) {
		const struct sock_filter *step = &filter[at];
		uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;

		if (step->code == (BPF_LD | BPF_W | BPF_ABS) &&
		    step->k <= sizeof(call) - sizeof(value))
			memcpy(&value, (const char *)&call + step->k, sizeof(value));
		else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
			value &= step->k;
		else if (step->code == (BPF_JMP | BPF_JA))
			at += step->k;
		else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
			at += condition_holds(step->code, value, step->k) ? step->jt : step->jf;
		else
			return step->code == (BPF_RET | BPF_K) && action != SECCOMP_RET_TRAP &&
			       action != SECCOMP_RET_KILL_THREAD &&
			       action != SECCOMP_RET_KILL_PROCESS;
	}
	return false;
}

static struct seccomp_verdict judge_filters(pid_t tid)
{
	g_autofree struct sock_filter *filter = g_new(struct sock_filter, BPF_MAXINSNS);
	struct seccomp_verdict verdict = {};
	long length;

	for (long i = 0; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, i, filter)) >= 0; i++) {
		verdict.perf_is_fatal |= !seccomp_survives(filter, length, SYS_perf_event_open);
		for (size_t j = 0; j < G_N_ELEMENTS(needed); j++)
			if (!seccomp_survives(filter, length, needed[j].number))
				verdict.fatal = needed[j].name;
	}
	verdict.unknown = errno != ENOENT;
	verdict.perf_is_fatal |= verdict.unknown;
	return verdict;
}

struct seccomp_verdict seccomp_judge(pid_t pid)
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
		verdict = judge_filters(tid);
		thread_resume(&thread);
	}
	return verdict;
}
