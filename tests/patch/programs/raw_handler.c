// SPDX-License-Identifier: MIT
/* Sets a handler without libc's help, and prints where it finds a function's first instruction. */
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define RESTORER 0x04000000
#define LOAD_BYTES 2

int loads(const int *pointer);
void restore(void);
__asm__(".pushsection .text\n"
	".type loads, @function; loads: mov (%rdi), %eax; mov $7, %eax; ret; .size loads, . - loads\n"
	"restore: mov $15, %eax; syscall\n"
	".popsection");

static volatile long offset = -1;

static void on_fault(int, siginfo_t *, void *context)
{
	greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	offset = *pc - (long)loads;
	*pc += LOAD_BYTES;
}

int main(void)
{
	const struct {
		void (*handler)(int, siginfo_t *, void *);
		unsigned long flags;
		void (*restorer)(void);
		unsigned long mask;
	} action = { on_fault, SA_SIGINFO | RESTORER, restore, 0 };
	long result = SYS_rt_sigaction;

	__asm__ __volatile__("mov $8, %%r10d; syscall"
			     : "+a"(result)
			     : "D"(SIGSEGV), "S"(&action), "d"(0)
			     : "rcx", "r10", "r11", "memory");
	result += loads(NULL);
	printf("%ld at %ld\n", result, offset);
	return 0;
}
