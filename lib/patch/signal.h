/* SPDX-License-Identifier: MIT */
/* A signal's frame, and what is done to it on the way to a handler and back. See handlers.h. */
#ifndef LIB_PATCH_SIGNAL_H
#define LIB_PATCH_SIGNAL_H

/* The offsets in struct signal_frame, for assembly. */
#define FRAME_CONTEXT 8
#define FRAME_ALTERNATE 24
#define FRAME_REGISTERS 48
#define FRAME_VECTORS 232
#define FRAME_SHOWN 240
#define FRAME_REAL 256
#define FRAME_HANDLER_MASK 272
#define FRAME_INFO 312

/* Those of the registers among themselves. */
#define AT_R8 0
#define AT_R9 8
#define AT_R10 16
#define AT_R11 24
#define AT_R12 32
#define AT_R13 40
#define AT_R14 48
#define AT_R15 56
#define AT_RDI 64
#define AT_RSI 72
#define AT_RBP 80
#define AT_RBX 88
#define AT_RDX 96
#define AT_RAX 104
#define AT_RCX 112
#define AT_RSP 120
#define AT_RIP 128
#define AT_FLAGS 136

#ifndef __ASSEMBLER__

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct position {
	uintptr_t sp, pc;
};

/**
 * struct signal_frame - the kernel's struct rt_sigframe, with percall's notes in words it reserves
 * @restorer:	the handler's return address. It is percall's if the notes are filled in.
 * @shown:	where the handler was told that the thread is
 * @real:	where it is
 * @handler_mask: the signals that the kernel blocked for the handler
 */
struct signal_frame {
	uintptr_t restorer;
	unsigned long flags;
	void *link;
	stack_t alternate;
	uintptr_t registers[NGREG];
	uintptr_t vectors;
	struct position shown, real;
	uint64_t handler_mask;
	uint64_t is_fault;
	uint64_t reserved[2];
	uint64_t mask;
	siginfo_t info;
};

#pragma GCC visibility push(hidden)

/* For entries_x86_64.S, which calls the first two with all signals blocked if @blocked says so. */
struct signal_frame *percall_signal_move(struct signal_frame *frame, int signal, bool blocked);
void percall_signal_prepare(struct signal_frame *frame, int signal, bool blocked);
void percall_signal_redirect(struct signal_frame *frame);

/* In entries_x86_64.S, which says what holds at each. */
extern const char percall_signal_check[], percall_signal_framed[], percall_signal_blocked[];
extern const char percall_signal_unblocked[], percall_signal_end[];
extern const char percall_signal_return[], percall_signal_return_end[];

/* Runs the code that @registers are the state of, until it comes to percall_signal_run_end. */
void percall_signal_run(uintptr_t *registers);
extern const char percall_signal_run_end[];

/* Whether @registers are those of a probe that percall_interrupt_finish() can bring to its end. */
bool percall_interrupt_can_finish(const uintptr_t *registers);
void percall_interrupt_finish(uintptr_t *registers);

/* Takes @registers out of a probe's stub, to just before it or just after it. */
void percall_interrupt_leave_stub(uintptr_t *registers);

/* Where the program alone would be, if @registers are in a trampoline or a wrapper. */
struct position percall_interrupt_position(const uintptr_t *registers);

#pragma GCC visibility pop

#endif
#endif
