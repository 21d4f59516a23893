// SPDX-License-Identifier: MIT
/* Has a handler find its frame as it would without percall, and honours what it does to that. */
#include "lib/patch/signal.h"
#include "lib/counter/sys.h"
#include "lib/patch/handlers.h"
#include "lib/patch/internal.h"
#include "lib/record/memory.h"
#include "lib/record/own_stack.h"

#include <assert.h>
#include <sys/syscall.h>

/* How far a handler is taken to lower the stack pointer, to push a call of its own. */
#define PUSHED_CALL_BYTES 1024

/* More than percall_signal_prepare() takes of the stack below a frame. */
#define DELIVERY_BYTES 512

#define KEPT_POSITIONS 1021

static_assert(offsetof(struct signal_frame, flags) == FRAME_CONTEXT &&
	      offsetof(struct signal_frame, registers) == FRAME_REGISTERS &&
	      offsetof(struct signal_frame, alternate.ss_sp) == FRAME_ALTERNATE &&
	      offsetof(struct signal_frame, vectors) == FRAME_VECTORS &&
	      offsetof(struct signal_frame, shown) == FRAME_SHOWN &&
	      offsetof(struct signal_frame, real) == FRAME_REAL &&
	      offsetof(struct signal_frame, handler_mask) == FRAME_HANDLER_MASK &&
	      offsetof(struct signal_frame, info) == FRAME_INFO);

/* Where handlers return to without percall. */
static uintptr_t libc_restorer;

/*
 * A handler has been shown a position that is not the real one. It may keep that for later, as one
 * that switches threads of its own does, so from then on the return of every handler is watched.
 */
static bool watching;

/*
 * By the stack pointer, where threads really were. The entry of a function is shown both before its
 * probe and after, and a thread that is sent back there must not run the probe twice.
 */
static uintptr_t real_pcs[KEPT_POSITIONS];

/**
 * struct delivery - a signal that is on the way to its handler
 * @frame:	NULL if the entry was called as a function
 */
struct delivery {
	struct signal_frame *frame;
	int signal;
	uintptr_t handler;
};

static bool is_fault(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGSYS;
}

/* Whether the signal of @frame came while another was on its way, as when two are pending. */
static bool interrupts_delivery(const struct signal_frame *frame, struct delivery *other)
{
	const uintptr_t *registers = frame->registers;
	uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP];
	bool entering = is_between(pc, percall_handler_entries, percall_signal_check);
	bool checking = is_between(pc, percall_handler_entries, percall_signal_framed);
	uintptr_t number = entering
				   ? (pc - (uintptr_t)percall_handler_entries) / HANDLER_ENTRY_BYTES
				   : registers[REG_R9] % HANDLERS;

	if (!is_between(pc, percall_handler_entries, percall_signal_blocked) &&
	    !is_between(pc, percall_signal_unblocked, percall_signal_end))
		return false;
	other->frame = checking && registers[REG_RDX] != sp + FRAME_CONTEXT ? NULL : (void *)sp;
	other->signal = (int)registers[entering ? REG_RDI : REG_R8];
	other->handler = percall_handlers[number];
	return true;
}

/*
 * Faults need no exception: the only one that a probe causes is an overflow of the stack, and that
 * comes in its stub. Any other was sent.
 */
static bool will_finish(const struct signal_frame *frame, bool blocked)
{
	return blocked && percall_interrupt_can_finish(frame->registers);
}

static bool is_on_own_stack(const struct signal_frame *frame)
{
	return own_stack_holds(percall_own_stack_at((uintptr_t)frame), (uintptr_t)frame);
}

/* The kernel grows the stack if it can, and reports a fault where a store would kill. */
static bool can_write(uintptr_t start, uintptr_t end)
{
	for (uintptr_t at = start; at < end; at = (at | (PATCH_PAGE - 1)) + 1) {
		if (percall_syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, at, sizeof(uint64_t)))
			return false;
	}
	return true;
}

/* The frame of the signal that came before this one, down to @first. */
static struct signal_frame *earlier(const struct signal_frame *frame,
				    const struct signal_frame *first)
{
	return frame == first ? NULL : (void *)frame->registers[REG_RSP];
}

/*
 * The kernel has put frames on percall's own stack if it found the thread there. They go to the
 * program's, below the probe that is about to end. Returns where @frame is then.
 */
struct signal_frame *percall_signal_move(struct signal_frame *frame, int, bool blocked)
{
	struct signal_frame *first = frame, *lowest = frame;
	uintptr_t low, high, distance;
	struct delivery other;

	while (interrupts_delivery(first, &other) && other.frame)
		first = other.frame;
	if (!is_on_own_stack(first) || !will_finish(first, blocked))
		return frame;

	/* The latest frames may be on an alternate stack. The vector state must stay aligned. */
	while (!is_on_own_stack(lowest))
		lowest = earlier(lowest, first);
	high = first->registers[REG_RSP] - PATCH_RED_ZONE;
	distance =
		(percall_own_stack_at((uintptr_t)first)->program_sp - PATCH_RED_ZONE - high) & -64;
	low = (uintptr_t)lowest + distance;

	/* The kernel too raises SIGSEGV if a frame does not fit, and the program may handle that.
	 */
	if (!can_write(low, high + distance))
		percall_syscall(SYS_tgkill, percall_syscall(SYS_getpid),
				percall_syscall(SYS_gettid), SIGSEGV);
	if (!can_write(low - DELIVERY_BYTES, low + 1))
		return frame;
	for (struct signal_frame *each = frame, *next; each; each = next) {
		next = earlier(each, first);
		if (next && is_on_own_stack(next)) {
			if (each->registers[REG_RDX] == (uintptr_t)next + FRAME_CONTEXT)
				each->registers[REG_RDX] += distance;
			each->registers[REG_RSP] += distance;
		}
		if (is_on_own_stack(each))
			each->vectors += distance;
	}
	memory_copy((void *)low, lowest, high - (uintptr_t)lowest);
	return lowest == frame ? (void *)low : frame;
}

/* Does for another signal what is left of entries_x86_64.S. */
static void enter_handler(uintptr_t *registers, const struct delivery *other)
{
	static const int callee_saved[] = { REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15 };

	registers[REG_RIP] = other->handler;
	if (!other->frame)
		return;
	for (size_t i = 0; i < sizeof(callee_saved) / sizeof(*callee_saved); i++)
		registers[callee_saved[i]] = other->frame->registers[callee_saved[i]];
	registers[REG_RDI] = other->signal;
	registers[REG_RSI] = (uintptr_t)&other->frame->info;
	registers[REG_RDX] = (uintptr_t)other->frame + FRAME_CONTEXT;
	registers[REG_RAX] = 0;
}

static void show_position(struct signal_frame *frame, int signal)
{
	uintptr_t *registers = frame->registers;
	struct position real = { registers[REG_RSP], registers[REG_RIP] };
	struct position shown = percall_interrupt_position(registers);

	if (is_between(shown.pc, percall_signal_return, percall_signal_return_end))
		shown.pc = libc_restorer;
	if (shown.pc == real.pc && !__atomic_load_n(&watching, __ATOMIC_RELAXED))
		return;
	__atomic_store_n(&watching, true, __ATOMIC_RELAXED);
	__atomic_store_n(&real_pcs[shown.sp % KEPT_POSITIONS], real.pc, __ATOMIC_RELAXED);
	frame->real = real;
	frame->shown = shown;
	frame->is_fault = is_fault(signal);
	registers[REG_RSP] = shown.sp;
	registers[REG_RIP] = shown.pc;
	libc_restorer = frame->restorer;
	frame->restorer = (uintptr_t)percall_signal_return;
}

static void note_alternate_stack(const struct signal_frame *frame)
{
	if ((uintptr_t)frame - (uintptr_t)frame->alternate.ss_sp >= frame->alternate.ss_size)
		return;
	percall_own_stack_user.alternate = (uintptr_t)frame->alternate.ss_sp;
	percall_own_stack_user.alternate_bytes = frame->alternate.ss_size;
}

/* Doing it twice to one frame changes nothing. */
void percall_signal_prepare(struct signal_frame *frame, int signal, bool blocked)
{
	uintptr_t pc = frame->registers[REG_RIP];
	struct delivery other;

	if (frame->restorer == (uintptr_t)percall_signal_return)
		return;
	note_alternate_stack(frame);
	if (interrupts_delivery(frame, &other)) {
		if (other.frame)
			percall_signal_prepare(other.frame, other.signal, blocked);
		enter_handler(frame->registers, &other);
		return;
	}
	/* A frame that found no room on the program's stack is in the probe's way. */
	if (will_finish(frame, blocked) && !is_on_own_stack(frame))
		percall_interrupt_finish(frame->registers);
	percall_interrupt_leave_stub(frame->registers);
	show_position(frame, signal);

	if ((signal == SIGILL || signal == SIGFPE || signal == SIGTRAP) &&
	    frame->info.si_code > 0 && (uintptr_t)frame->info.si_addr == pc)
		frame->info.si_addr = (void *)frame->registers[REG_RIP];
}

/* Where a thread goes on that is to be @at an instruction of the program. */
static uintptr_t resume_at(struct position at)
{
	uintptr_t real = __atomic_load_n(&real_pcs[at.sp % KEPT_POSITIONS], __ATOMIC_RELAXED);

	return percall_patch_stands_for(real, at.pc) ? real : percall_patch_copy_of(at.pc);
}

/* The handler has sent the thread elsewhere, perhaps to an instruction that a jump lies over. */
void percall_signal_redirect(struct signal_frame *frame)
{
	uintptr_t *registers = frame->registers, *word = (uintptr_t *)registers[REG_RSP];

	registers[REG_RIP] = resume_at((struct position){ registers[REG_RSP], registers[REG_RIP] });

	/*
	 * To preempt a thread, a runtime pushes its position and has it call a function. After a
	 * fault it does the same to raise an exception, and must then know the address.
	 */
	if (frame->is_fault || frame->shown.sp - (uintptr_t)word > PUSHED_CALL_BYTES)
		return;
	for (; (uintptr_t)(word + 1) <= frame->shown.sp; word++) {
		if (*word == frame->shown.pc)
			*word = resume_at(frame->shown);
	}
}
