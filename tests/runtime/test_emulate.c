// SPDX-License-Identifier: MIT
/*
 * The emulator against the processor: code is run one instruction at a time, and from wherever it
 * stops, the emulator must find the same caller that the code then really returns to.
 */
#include "tools/runtime/emulate.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#ifdef __x86_64__

#define PAGE_BYTES 4096
#define PROGRAMS 60
#define MAX_NESTING 4

struct pair {
	const char *before, *after;
	size_t before_size, after_size;
};

#define PAIR(before, after) { before, after, sizeof(before) - 1, sizeof(after) - 1 }

/* What compilers wrap around a body. None changes the frame pointer without saving it. */
static const struct pair pairs[] = {
	/* push %rbp; sub $48,%rsp; xor %ebp,%ebp ... add $48,%rsp; pop %rbp */
	PAIR("\x55\x48\x83\xec\x30\x31\xed", "\x48\x83\xc4\x30\x5d"),
	/* push %rbp; mov %rsp,%rbp; and $-32,%rsp ... leave */
	PAIR("\x55\x48\x8b\xec\x48\x83\xe4\xe0", "\xc9"),
	/* sub $24,%rsp; mov %rbp,16(%rsp); inc %rbp ... mov 16(%rsp),%rbp; lea 24(%rsp),%rsp */
	PAIR("\x48\x83\xec\x18\x48\x89\x6c\x24\x10\x48\xff\xc5",
	     "\x48\x8b\x6c\x24\x10\x48\x8d\x64\x24\x18"),
	/* push $1; push %rcx ... pop %rcx; pop %rax */
	PAIR("\x6a\x01\x51", "\x59\x58"),
	/* mov $3,%ecx; 1: dec %ecx; jnz 1b ... jmp 2f; int3; 2: */
	PAIR("\xb9\x03\x00\x00\x00\xff\xc9\x75\xfc", "\xeb\x01\xcc"),
};

static uint8_t *generate(GRand *random, uint8_t *code)
{
	const struct pair *nest[MAX_NESTING];
	int depth = g_rand_int_range(random, 0, MAX_NESTING + 1);

	for (int i = 0; i < depth; i++) {
		nest[i] = &pairs[g_rand_int_range(random, 0, G_N_ELEMENTS(pairs))];
		code = mempcpy(code, nest[i]->before, nest[i]->before_size);
	}
	while (depth-- > 0)
		code = mempcpy(code, nest[depth]->after, nest[depth]->after_size);
	/* ret, or pop %rsi; jmp *%rsi */
	return g_rand_boolean(random) ? mempcpy(code, "\xc3", 1) : mempcpy(code, "\x5e\xff\xe6", 3);
}

static struct user_regs_struct step(pid_t child)
{
	struct user_regs_struct registers;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, 0, 0), 0);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_int_equal(ptrace(PTRACE_GETREGS, child, 0, &registers), 0);
	return registers;
}

static struct runtime_frame predict(const struct remote *remote, const struct user_regs_struct *at,
				    uint64_t start, uint64_t end)
{
	uint64_t registers[X86_REGISTERS] = { at->rax, at->rdx, at->rcx, at->rbx, at->rsi };
	struct runtime_frame frame = { at->rip, at->rsp, at->rbp, true, registers };
	uint8_t bytes[512];
	struct runtime_stack stack = { at->rsp, sizeof(bytes), bytes };
	struct machine machine;

	assert_true(remote_read(remote, stack.base, bytes, sizeof(bytes)));
	machine_init(&machine, &frame, &stack);
	assert_int_equal(machine_run(&machine, remote, start, end, 64), EMULATION_RETURNED);
	return machine_frame(&machine);
}

static void check_program(uint8_t *code, const uint8_t *end)
{
	g_autoptr(GArray) predictions = g_array_new(FALSE, FALSE, sizeof(struct runtime_frame));
	struct user_regs_struct at;
	struct remote remote;
	pid_t child = fork();
	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", child);

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		raise(SIGSTOP);
		((void (*)(void))code)();
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	remote.memory = open(memory, O_RDONLY);
	do
		at = step(child);
	while (at.rip != (uintptr_t)code);
	for (; at.rip >= (uintptr_t)code && at.rip < (uintptr_t)end; at = step(child)) {
		struct runtime_frame caller =
			predict(&remote, &at, (uintptr_t)code, (uintptr_t)end);

		g_array_append_val(predictions, caller);
	}
	for (guint i = 0; i < predictions->len; i++) {
		const struct runtime_frame *caller =
			&g_array_index(predictions, struct runtime_frame, i);

		assert_int_equal(caller->pc, at.rip);
		assert_int_equal(caller->sp, at.rsp);
		assert_int_equal(caller->fp, at.rbp);
	}
	assert_true(follows_call(&remote, at.rip));
	close(remote.memory);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void finds_the_caller_from_every_instruction(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	uint8_t *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(code, MAP_FAILED);
	for (int i = 0; i < PROGRAMS; i++)
		check_program(code, generate(random, code));
}

#else

static void finds_the_caller_from_every_instruction(void **state G_GNUC_UNUSED)
{
	print_message("only an x86-64 processor can check the emulator\n");
	skip();
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_the_caller_from_every_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
