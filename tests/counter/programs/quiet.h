/* SPDX-License-Identifier: MIT */
/* The proof that reads make no system call: the kernel kills the process at the first one. */
#ifndef TESTS_COUNTER_QUIET_H
#define TESTS_COUNTER_QUIET_H

#include "tests/counter/programs/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns the wait status of a child that reads @events a million times: 0 if all went well. */
static inline int read_quietly(const char *events)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { .len = sizeof(rules) / sizeof(*rules), .filter = rules };
	uint64_t first[PERCALL_MAX_EVENTS], values[PERCALL_MAX_EVENTS];
	struct percall_set *set;
	int status, err;

	if (fork())
		return wait(&status) < 0 ? -1 : status;
	set = open_set(events);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		_exit(2);
	err = PERCALL_READ(set, first);
	for (int i = 0; i < 1000000; i++)
		err |= PERCALL_READ(set, values);
	_exit(err || values[0] <= first[0]);
}

#endif
