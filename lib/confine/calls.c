// SPDX-License-Identifier: MIT
#include "lib/confine/calls.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

/* Both start with a dlopen(). */
#define BOTH (PERCALL_FOR_PROBES | PERCALL_FOR_TIMERS)

/* clang-format off */
#define CALL(name, callers) { SYS_##name, (callers), #name }
/* clang-format on */

static const struct {
	int number;
	unsigned int callers;
	const char *name;
} calls[] = {
	CALL(clock_gettime, BOTH),
	CALL(fcntl, BOTH),
	CALL(ftruncate, BOTH),
	CALL(getpid, BOTH),
	CALL(gettid, BOTH),
	CALL(madvise, BOTH),
	CALL(memfd_create, BOTH),
	CALL(mmap, BOTH),
	CALL(mprotect, BOTH),
	CALL(munmap, BOTH),
	CALL(prlimit64, BOTH),
	CALL(read, BOTH),
	CALL(rt_sigaction, BOTH),
	CALL(rt_sigprocmask, BOTH),
	CALL(rt_sigreturn, BOTH),
	CALL(sigaltstack, BOTH),
	CALL(timer_create, BOTH),
	CALL(timer_delete, BOTH),
	CALL(timer_settime, BOTH),
	CALL(close, BOTH | PERCALL_FOR_LINK),
	CALL(newfstatat, BOTH | PERCALL_FOR_LINK),
	CALL(openat, BOTH | PERCALL_FOR_LINK),
	CALL(fchmod, PERCALL_FOR_PROBES),
	CALL(futex, PERCALL_FOR_PROBES),
	CALL(getrusage, PERCALL_FOR_PROBES),
	CALL(ioctl, PERCALL_FOR_PROBES),
	CALL(mremap, BOTH),
	CALL(munlock, BOTH),
	CALL(nanosleep, PERCALL_FOR_PROBES),
	CALL(prctl, PERCALL_FOR_PROBES),
	CALL(perf_event_open, PERCALL_FOR_PERF),
	CALL(process_vm_readv, PERCALL_FOR_TIMERS),
	CALL(tgkill, BOTH),
	CALL(connect, PERCALL_FOR_LINK),
	CALL(faccessat2, PERCALL_FOR_LINK),
	CALL(geteuid, PERCALL_FOR_LINK),
	CALL(getsockopt, PERCALL_FOR_LINK),
	CALL(recvmsg, PERCALL_FOR_LINK),
	CALL(sendmsg, PERCALL_FOR_LINK),
	CALL(socket, PERCALL_FOR_LINK),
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
 * What @filter does about system call @number, mostly with arguments of 0.
 * Knows the instructions that libseccomp and hand-written filters use; any other counts as fatal.
 */
static uint32_t action_for(const struct sock_filter *filter, size_t length, int number)
{
	const struct seccomp_data call = { .nr = number,
					   .arch = OWN_ARCH,
					   .args[0] = number == SYS_socket ? AF_UNIX : 0 };
	uint32_t value = 0;

	for (size_t at = 0; at < length; at++) {
		const struct sock_filter *step = &filter[at];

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
			return step->code == (BPF_RET | BPF_K) ? step->k & SECCOMP_RET_ACTION_FULL
							       : SECCOMP_RET_KILL_PROCESS;
	}
	return SECCOMP_RET_KILL_PROCESS;
}

static bool survives(const struct sock_filter *filter, size_t length, int number)
{
	uint32_t action = action_for(filter, length, number);

	return action != SECCOMP_RET_TRAP && action != SECCOMP_RET_KILL_THREAD &&
	       action != SECCOMP_RET_KILL_PROCESS;
}

bool percall_call_is_allowed(const struct sock_filter *filter, size_t length, int number)
{
	uint32_t action = action_for(filter, length, number);

	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

const char *percall_fatal_call(const struct sock_filter *filter, size_t length,
			       unsigned int callers)
{
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		if (calls[i].callers & callers && !survives(filter, length, calls[i].number))
			return calls[i].name;
	return NULL;
}
