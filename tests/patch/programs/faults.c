// SPDX-License-Identifier: MIT
/* Handles faults in instructions that probes move, as language runtimes do, and says what it saw.
 */
#include "unseen.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

long load(const long *address), divide(long by), dispatch(void *const *table);
extern const char __executable_start[], etext[];

__asm__(".macro begin name; .text; .p2align 4; .type \\name, @function; \\name:\n.endm\n"
	"begin load; xor %eax, %eax; mov (%rdi), %eax; inc %eax; inc %eax; inc %eax\n"
	"ret; .size load, . - load\n"
	"begin divide; xor %edx, %edx; div %edi; mov $7, %eax; ret\n"
	".size divide, . - divide\n"
	"begin dispatch; mov $1, %eax; jmp *(%rdi); .size dispatch, . - dispatch\n"
	".p2align 4");

static enum {
	MEND,
	SKIP,
	LEAVE
} response;
static const char *pc, *address;
static sigjmp_buf back;
static long *page;
static volatile long depth;

static void on_fault(int, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	pc = (const char *)registers[REG_RIP];
	address = info->si_addr;
	if (response == LEAVE)
		siglongjmp(back, 1);
	if (response == SKIP)
		registers[REG_RIP] += 2;
	else
		mprotect(page, 1, PROT_READ);
}

/* Worked out at run time, since percall leaves alone an instruction that a pointer leads to. */
static long distance(const char *to, const void *volatile function)
{
	return to - (const char *)function;
}

static KEEP void recurse(void)
{
	if (++depth)
		recurse();
	depth--;
}

/* As a program does that has its own idea of libc. */
static long set_by_number(int signal, const void *action, void *old)
{
	return syscall(SYS_rt_sigaction, signal, action, old, sizeof(long));
}

static void *real_handler(int signal)
{
	void *action[4];

	unseen_sigaction(signal, NULL, action);
	return action[0];
}

/* With an argument, it waits for a line before the faults, and for another after them. */
int main(int argc, char **)
{
	static char alternate[1 << 16];
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	void *raw[4];
	long value;

	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof(alternate) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	setlinebuf(stdout);
	if (argc > 1) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		puts("ready");
		getchar();
	}
	set_by_number(SIGSEGV, NULL, raw);
	set_by_number(SIGFPE, raw, NULL);
	sigaction(SIGFPE, NULL, &action);
	printf("handler: %d %d\n", raw[0] == on_fault, action.sa_sigaction == on_fault);
	printf("bad pointers: %ld %ld\n", set_by_number(SIGHUP, page, NULL),
	       set_by_number(SIGHUP, NULL, page));

	value = load(page);
	printf("mended: %ld %d\n", value, distance(pc, load) == 2);
	response = SKIP;
	value = load(NULL);
	printf("skipped: %ld %d\n", value, distance(pc, load) == 2);
	value = divide(0);
	printf("divided: %ld %d %d\n", value, distance(pc, divide) == 2, address == pc);
	response = LEAVE;
	if (!sigsetjmp(back, 1))
		dispatch(NULL);
	printf("jumped: %d\n", distance(pc, dispatch) == 5);
	if (!sigsetjmp(back, 1))
		recurse();
	printf("overflowed: %d\n", pc >= __executable_start && pc < etext);
	if (argc > 1 && getchar())
		printf("own handlers: %d\n",
		       real_handler(SIGSEGV) == on_fault && real_handler(SIGFPE) == on_fault);
	return 0;
}
