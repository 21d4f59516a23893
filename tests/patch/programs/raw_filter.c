// SPDX-License-Identifier: MIT
/*
 * raw_filter HOW [wait]: gives itself a seccomp filter without libc's help, and goes on working.
 * The filter kills for any system call that this program does not make itself. With -DLIBRARY, it
 * is a library with the functions that set it; with -DUSER, the rest.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

long set_filter(char how, const struct sock_fprog *filter);

#ifndef USER
static inline __attribute__((always_inline, no_instrument_function)) long
raw(long number, long first, long second, const void *third)
{
	__asm__ __volatile__("syscall"
			     : "+a"(number)
			     : "D"(first), "S"(second), "d"(third)
			     : "rcx", "r11", "memory");
	return number;
}

static KEEP long any_call(volatile long number, long first, long second, const void *third)
{
	return raw(number, first, second, third);
}

/*
 * Each takes seccomp()'s arguments. In the first, a branch leads straight to the system call. The
 * second has no symbol, and the third is left alone for holding data. The last has no room at all.
 */
long by_branch(long, long, const void *), unnamed(long, long, const void *);
long with_data(long, long, const void *), cramped(long, long, const void *);
__asm__(".macro function name; .p2align 4; .type \\name, @function; \\name:\n.endm\n"
	".pushsection .text\n"
	"function by_branch; mov $317, %eax; test %edi, %edi; jnz 1f; mov $39, %eax\n"
	"1: syscall; ret; .size by_branch, . - by_branch\n"
	"function unnamed; jmp 1f; .size unnamed, . - unnamed\n"
	".p2align 4; 1: mov $317, %eax; syscall; ret\n"
	"function with_data; mov 1f(%rip), %eax; syscall; ret; 1: .long 317\n"
	".size with_data, . - with_data\n"
#ifdef CRAMPED
	"function cramped; mov $317, %eax; jmp bare; .size cramped, . - cramped\n"
	"function bare; syscall; ret; .size bare, . - bare\n"
#else
	".set cramped, by_branch\n"
#endif
	".popsection");

long set_filter(char how, const struct sock_fprog *filter)
{
	switch (how) {
	case 's':
		return raw(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
	case 'p':
		return raw(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
	case 'h':
		/* So hot that a budget would take its probes out. */
		for (int i = 0; i < 1000000; i++)
			any_call(SYS_getppid, 0, 0, NULL);
		[[fallthrough]];
	case 'a':
		return any_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
	case 'b':
		return by_branch(SECCOMP_SET_MODE_FILTER, 0, filter);
	case 'u':
		return unnamed(SECCOMP_SET_MODE_FILTER, 0, filter);
	case 'd':
		return with_data(SECCOMP_SET_MODE_FILTER, 0, filter);
	default:
		return cramped(SECCOMP_SET_MODE_FILTER, 0, filter);
	}
}
#endif

#ifndef LIBRARY
static volatile long sink;

static KEEP void leaf(void)
{
	sink++;
}

static KEEP void work(void)
{
	for (int i = 0; i < 200000; i++)
		leaf();
}

int main(int argc, char **argv)
{
	struct sock_filter steps[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(write),
				       ALLOW(exit_group), ALLOW(clock_nanosleep),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };
	char letter;

	if (argc > 2 && (write(1, "ready\n", 6) != 6 || read(0, &letter, 1) != 1))
		return 2;
	work();
	if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || set_filter(*argv[1], &filter))
		return 2;
	work();
	usleep(1000);
	work();
	return write(1, "alive\n", 6) != 6;
}
#endif
