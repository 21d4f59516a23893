// SPDX-License-Identifier: MIT
/*
 * deny_exec HOW PROGRAM ARG...: runs it with less right to executable memory. "prctl" and "seccomp"
 * are the two forms of systemd's MemoryDenyWriteExecute. "anonymous" allows only files to be run,
 * as SELinux does without execmem.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET_MDWE 65 /* Linux 6.3 */
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* Refuses call @number if its third argument has all of @protection, and its fourth all of @flags.
 */
static int deny(unsigned int number, unsigned int protection, unsigned int flags)
{
	struct sock_filter rules[] = {
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 7),
		LOAD(args[2]),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, protection),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, protection, 0, 4),
		LOAD(args[3]),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, flags),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, flags, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { .len = sizeof(rules) / sizeof(*rules), .filter = rules };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int confine(const char *how)
{
	if (!strcmp(how, "prctl"))
		return prctl(SET_MDWE, 1, 0, 0, 0);
	if (!strcmp(how, "anonymous"))
		return deny(SYS_mmap, PROT_EXEC, MAP_ANONYMOUS);
	return deny(SYS_mmap, PROT_WRITE | PROT_EXEC, 0) || deny(SYS_mprotect, PROT_EXEC, 0) ||
	       deny(SYS_pkey_mprotect, PROT_EXEC, 0);
}

int main(int argc, char **argv)
{
	if (argc > 2 && !confine(argv[1]))
		execvp(argv[2], argv + 2);
	perror("deny_exec");
	return 2;
}
