// SPDX-License-Identifier: MIT
/*
 * interrupted HOW: sends a child a signal at each instruction that one round of its work runs,
 * whoever's code that is. HOW says what the handler does then. Prints how many of those places
 * were outside the program and libc, the rounds that were run, and what went wrong.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define MAX_PLACES 8192
#define MAX_FRAMES 64
#define MORE_SIGNALS 18
#define RED_ZONE 128
#define WARM_UP_ROUNDS 20000 /* after which percall times only some calls */

long round_trip(long flags);
extern const char preempted[];

static struct {
	long rounds, handled;
	long wrong_values, foreign_addresses, foreign_stacks, broken_traces, crashed_children;
	int stop;
} *volatile shared;

static const char *how, *volatile text = "text";
static char alternate[1 << 16], *main_stack;
static void *in_main;
static volatile int is_fork;
static mcontext_t kept;

static int does(const char *what)
{
	return !strncmp(how, what, strlen(what));
}

static int is_foreign(void *pc)
{
	struct dl_find_object object;

	return _dl_find_object(pc, &object) || strstr(object.dlfo_link_map->l_name, "percall");
}

static KEEP size_t to_libc(const char *string)
{
	return strlen(string);
}

static KEEP int to_other_libc(const char *string)
{
	return strverscmp(string, string + 1);
}

static void on_last_trap(int)
{
	_exit(0);
}

static KEEP void work(void)
{
	shared->wrong_values += round_trip(shared->rounds % 2 ? ~0 : 0) ||
				to_libc(text) + strlen(text) != 8 || to_other_libc(text) <= 0 ||
				signal(SIGURG, on_last_trap) != on_last_trap;
	shared->rounds += !is_fork;
}

static void check(const ucontext_t *context)
{
	char *frame = __builtin_frame_address(0);
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	while (count && frames[count - 1] != in_main)
		count--;
	shared->broken_traces += !count;
	shared->foreign_addresses += is_foreign((void *)context->uc_mcontext.gregs[REG_RIP]);
	shared->foreign_stacks += (size_t)(main_stack - frame) > 1 << 20 &&
				  (size_t)(frame - alternate) > sizeof(alternate);
}

static void on_second(int, siginfo_t *, void *context)
{
	check(context);
}

static void on_first(int, siginfo_t *, void *interrupted)
{
	ucontext_t *context = interrupted;
	greg_t *registers = context->uc_mcontext.gregs;
	int status;

	check(context);
	shared->handled++;
	if (does("fork")) {
		is_fork = !fork();
		if (is_fork)
			signal(SIGTRAP, on_last_trap);
		shared->crashed_children += !is_fork && (wait(&status) < 0 || status);
	} else if (does("preempt")) {
		registers[REG_RSP] -= RED_ZONE + sizeof(greg_t);
		*(greg_t *)registers[REG_RSP] = registers[REG_RIP];
		registers[REG_RIP] = (greg_t)preempted;
	} else if (does("switch")) {
		/* As a scheduler does: the thread goes on from another signal's frame. */
		kept = context->uc_mcontext;
		registers[REG_RSP] -= 4096;
		registers[REG_RIP] = 1;
	}
}

static void on_fault(int, siginfo_t *, void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	kept.fpregs = machine->fpregs;
	memcpy(machine, &kept, does("switch-all") ? sizeof(kept) : sizeof(kept.gregs));
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	sigaction(signal,
		  &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags },
		  NULL);
}

static void on_work(int, siginfo_t *, void *)
{
	work();
}

/* The tracer sees each round begin at the trap. */
static KEEP void run_rounds(void)
{
	int nested = does("nested");
	void *frames[MAX_FRAMES];

	in_main = __builtin_return_address(0);
	main_stack = __builtin_frame_address(0);
	backtrace(frames, MAX_FRAMES);
	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof(alternate) }, NULL);
	handle(SIGUSR1, on_first,
	       does("alternate") || does("nested") || does("preempt") ? SA_ONSTACK : 0);
	/* One of them is of a kind that is usually a fault. */
	handle(SIGBUS, on_second, 0);
	for (int i = 0; i < MORE_SIGNALS; i++)
		handle(SIGRTMIN + i, on_second, 0);
	handle(SIGWINCH, on_work, SA_ONSTACK);
	if (does("switch"))
		handle(SIGSEGV, on_fault, 0);
	signal(SIGURG, on_last_trap);
	while (shared->rounds < WARM_UP_ROUNDS)
		work();
	ptrace(PTRACE_TRACEME, 0, 0, 0);
	while (!shared->stop) {
		__asm__ __volatile__("int3");
		/* The first probe after a stop is always a slow one. */
		kill(getpid(), nested ? SIGWINCH : 0);
		if (!nested)
			work();
	}
	_exit(0);
}

static pid_t child;
static unsigned long trap;

/* Returns where the child has trapped; its other signals are passed on. */
static unsigned long resume(int request, int signal)
{
	int status;

	for (;; signal = WSTOPSIG(status)) {
		ptrace(request, child, 0, signal);
		if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status)) {
			printf("the child ended with status %#x\n", status);
			exit(1);
		}
		if (WSTOPSIG(status) == SIGTRAP)
			return ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), 0);
	}
}

static unsigned long places[MAX_PLACES];
static size_t count;

static void add_place(unsigned long place)
{
	size_t i = 0;

	while (i < count && places[i] != place)
		i++;
	if (i == count && count < MAX_PLACES && place != trap - 1 && place != trap)
		places[count++] = place;
}

/* Returns whether this round comes by @place. If not, the next has begun. */
static int run_to(unsigned long place)
{
	long word = ptrace(PTRACE_PEEKTEXT, child, place, 0);
	int hit;

	ptrace(PTRACE_POKETEXT, child, place, (word & ~0xffL) | 0xcc);
	hit = resume(PTRACE_CONT, 0) != trap;
	ptrace(PTRACE_POKETEXT, child, place, word);
	if (hit)
		ptrace(PTRACE_POKEUSER, child, offsetof(struct user, regs.rip), place);
	return hit;
}

/* One step in each round: a probe that is stepped through all the way takes its slow path. */
static void step_from(unsigned long place)
{
	unsigned long pc = resume(PTRACE_SINGLESTEP, 0);
	long sp = ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rsp), 0);
	unsigned long return_address = ptrace(PTRACE_PEEKDATA, child, sp, 0);

	add_place(pc);
	if (return_address - place - 1 < 15)
		add_place(return_address);
	if (pc != trap)
		resume(PTRACE_CONT, 0);
}

static void find_places(void)
{
	step_from(trap);
	add_place((unsigned long)work);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < count; i++) {
			if (run_to(places[i]))
				step_from(places[i]);
		}
	}
}

static int interrupt_at(unsigned long place)
{
	if (!run_to(place))
		return 0;
	for (int i = 0; does("many") && i < MORE_SIGNALS; i++)
		syscall(SYS_tgkill, child, child, SIGRTMIN + i);
	if (does("many"))
		syscall(SYS_tgkill, child, child, SIGUSR1);
	resume(PTRACE_CONT, does("many") ? SIGBUS : SIGUSR1);
	return 1;
}

int main(int argc, char **argv)
{
	long foreign = 0, sent = 0;
	cpu_set_t cpus = {};

	how = argv[argc - 1];
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	/* Waking a process on another CPU is slow. */
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	child = fork();
	if (!child)
		run_rounds();
	waitpid(child, NULL, 0);
	trap = resume(PTRACE_CONT, 0);
	find_places();
	for (size_t i = 0; i < count; i++) {
		int hit = interrupt_at(places[i]);

		sent += hit;
		foreign += hit && is_foreign((void *)places[i]);
	}
	shared->stop = 1;
	ptrace(PTRACE_DETACH, child, 0, 0);
	waitpid(child, NULL, 0);
	printf("%ld %ld lost %ld, values %ld, addresses %ld, stacks %ld, traces %ld, children %ld\n",
	       foreign, shared->rounds, sent - shared->handled, shared->wrong_values,
	       shared->foreign_addresses, shared->foreign_stacks, shared->broken_traces,
	       shared->crashed_children);
	return 0;
}
