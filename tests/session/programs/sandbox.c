// SPDX-License-Identifier: MIT
/*
 * sandbox prctl|seccomp: once a file called "go" appears, makes fatal to itself the system calls
 * that only percall needs. Then it works, in a thread and in a fork too, loads a library and execs.
 */
#include "work.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KILL(name)                                             \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

WORK(before)
WORK(after)

static long confine(const char *how)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		KILL(getrusage),
		KILL(gettid),
		KILL(memfd_create),
		KILL(perf_event_open),
		KILL(process_vm_readv),
		KILL(socket),
		KILL(timer_create),
		KILL(timer_delete),
		KILL(timer_settime),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (!strcmp(how, "prctl"))
		return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

static void *work(void *unused)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
		REPEAT(1000, after);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	puts("ready");
	fflush(stdout);
	do {
		before();
		usleep(1000);
	} while (access("go", F_OK));
	if (confine(argv[argc - 1]))
		return 1;

	work(NULL);
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	if (!fork())
		_exit(!!work(NULL));
	if (wait(&status) < 0 || status || !dlopen("libm.so.6", RTLD_NOW))
		return 2;
	return execl("/bin/echo", "echo", "done", NULL);
}
