// SPDX-License-Identifier: MIT
/*
 * For each number N that it reads, runs N instructions of site() and parks in a signal handler. At
 * the next line it lets site() go on, and prints the result.
 */
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#define TRAP_FLAG 0x100

long site(long value);

/* Too short for a long jump, so that patched it goes by way of an island. */
__asm__(".text; .p2align 4\n"
	".type site, @function; site:\n"
	"push %rdi; pop %rax; not %eax\n"
	"1: add $3, %eax; dec %edi; jnz 1b\n"
	"push %rax; pop %rax; ret\n"
	".size site, . - site; .fill 16, 1, 0xcc");

static int steps;

static void on_trap(int number, siginfo_t *info, void *interrupted)
{
	char byte = 0;

	if (number != info->si_signo || steps--)
		return;
	((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	if (write(1, "parked\n", 7) < 0 || read(0, &byte, 1) < 0)
		_exit(1);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	setvbuf(stdin, NULL, _IONBF, 0);
	for (int digit; (digit = getchar()) != EOF;) {
		long value = 1, result;

		steps = digit - '0';
		__asm__ __volatile__(
			"sub $128, %%rsp; pushf; orl $0x100, (%%rsp); popf; call site\n"
			"add $128, %%rsp"
			: "=a"(result), "+D"(value)
			:
			: "memory", "cc");
		printf("%ld\n", result);
		fflush(stdout);
	}
	return 0;
}
