// SPDX-License-Identifier: MIT
/* Makes calls before and after it allows itself only write() and exit. */
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

static KEEP void step(void)
{
	STAY();
}

/* With an argument it goes through syscall(), as libseccomp does. */
int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	(void)argv;
	for (int i = 0; i < 1000; i++)
		step();
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (argc > 1 ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)
		     : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		return 1;
	for (int i = 0; i < 1000000; i++)
		step();
	return write(1, "done\n", 5) != 5;
}
