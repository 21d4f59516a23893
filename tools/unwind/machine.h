/* SPDX-License-Identifier: MIT */
/* What unwinding needs to know about the processor. */
#ifndef TOOLS_UNWIND_MACHINE_H
#define TOOLS_UNWIND_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#if defined(__x86_64__)
#define NR_REGISTERS 16
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_RETURN 16	   /* the column of unwind tables that holds the return address */
#define PERF_REGISTERS 0xff01ffULL /* ax to ip, and r8 to r15 */
#define CALL_PUSHES_RETURN true
#define SIGNAL_CONTEXT_OFFSET 0 /* of the ucontext_t from the stack pointer, at sigreturn */
#define CODE_ADDRESS_MASK UINT64_MAX
#else
#define NR_REGISTERS 32
#define REGISTER_FP 29
#define REGISTER_SP 31
#define REGISTER_RETURN 30
#define PERF_REGISTERS 0x1ffffffffULL /* x0 to x30, sp and pc */
#define CALL_PUSHES_RETURN false
#define SIGNAL_CONTEXT_OFFSET 128
#define CODE_ADDRESS_MASK ((1ULL << 48) - 1) /* the rest is for pointer authentication */
#endif

#define CALL_SIZE_MAX 8
#define SIGRETURN_SIZE 9
#define PROLOGUE_SIZE 64

/* In DWARF's order. @known has a bit for each. */
struct registers {
	uint64_t value[NR_REGISTERS];
	uint64_t pc;
	uint32_t known;
};

#define ALL_REGISTERS ((uint32_t)((1ULL << NR_REGISTERS) - 1))

static inline bool register_known(const struct registers *registers, uint64_t number)
{
	return number < NR_REGISTERS && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}

/* From the words that perf gives for PERF_REGISTERS. */
void registers_from_perf(struct registers *registers, const uint64_t *words);

void registers_from_ptrace(struct registers *registers, const struct user_regs_struct *from);

/* From the PERCALL_CONTEXT_WORDS of a signal context; see lib/sample/ring.h. */
void registers_from_context(struct registers *registers, const uint64_t *words);

/*
 * Whether the CALL_SIZE_MAX bytes of @code, which end at @address, end with a call. Sets *@target
 * to where it goes, or to 0 if it is indirect.
 */
bool machine_ends_with_call(const uint8_t *code, uint64_t address, uint64_t *target);

/* The size of the instruction that @code starts with; 0 if it is none. */
size_t machine_instruction_size(const uint8_t *code, size_t size);

/* Whether the function in @size bytes of @code may jump to @target, counted from its start. */
bool machine_may_jump_to(const uint8_t *code, size_t size, uint64_t target);

/* Whether the SIGRETURN_SIZE bytes of @code are where signal handlers return to. */
bool machine_is_sigreturn(const uint8_t *code);

/*
 * Whether the function that starts with @size bytes of @code sets up a frame pointer. After those
 * bytes the stack pointer is at least *@below under that, or under the return address if not.
 */
bool machine_keeps_frame_pointer(const uint8_t *code, size_t size, uint64_t *below);

#endif
