// SPDX-License-Identifier: MIT
/*
 * Turns the registers of a thread that a signal found in percall's code into the program's.
 *
 * A probe that is at work is run to its end first. So no handler finds the recorder half changed,
 * whether it then forks, switches fibers or jumps away. What remains is a thread in a stub, a
 * trampoline or a wrapper, where every register but the stack pointer is the program's.
 */
#include "lib/patch/internal.h"
#include "lib/patch/signal.h"
#include "lib/patch/stubs.h"
#include "lib/record/memory.h"
#include "lib/record/own_stack.h"

#define WORD sizeof(uintptr_t)
#define CALL_BYTES 6
#define OVERFLOW_FLAG 0x800UL
#define LAHF_FLAGS 0xd5UL

static bool in_stub(uintptr_t pc)
{
	return pc - (uintptr_t)percall_patch_stubs < sizeof(percall_patch_stubs);
}

static bool in_probe(uintptr_t pc)
{
	return is_between(pc, __start_percall_patch_probes, __stop_percall_patch_probes);
}

static uintptr_t pop(uintptr_t *sp)
{
	*sp += WORD;
	return *(const uintptr_t *)(*sp - WORD);
}

/* The top of the program's stack, if @registers are in a probe or in its slow path; or NULL. */
static uintptr_t *probe_sp(const uintptr_t *registers)
{
	uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP];
	const struct own_stack *stack = percall_own_stack_at(sp);

	if (own_stack_holds(stack, sp))
		return is_own_code(pc) ? (uintptr_t *)stack->program_sp : NULL;
	return in_probe(pc) || is_between(pc, percall_own_stack_call, percall_own_stack_call_end)
		       ? (uintptr_t *)sp
		       : NULL;
}

/*
 * Has the probe return to STUB_HAND_OVER. Which word holds its return address is up to the
 * compiler, so every word that could is changed. The others are left over from earlier probes, and
 * dead.
 */
static void run_to_stub(uintptr_t *registers, uintptr_t *sp)
{
	for (unsigned int i = 0; i < STUB_DEPTH / WORD; i++) {
		if (in_stub(sp[i]) && sp[i] % STUB_BYTES == STUB_BACK)
			sp[i] += STUB_HAND_OVER - STUB_BACK;
	}
	percall_signal_run(registers);
	registers[REG_RIP] = (pop(&registers[REG_RSP]) & -STUB_BYTES) + STUB_BACK;
}

/* Outside its slow path, a compiler's hook or a macro may be interrupted as any function may. */
static void run_to_hook(uintptr_t *registers, uintptr_t *sp)
{
	uintptr_t hook = *sp;

	*sp = (uintptr_t)percall_signal_run_end;
	percall_signal_run(registers);
	registers[REG_RIP] = hook;
}

/* A handler that percall does not stand before may have interrupted another slow path. */
static bool has_stack(const uintptr_t *registers)
{
	const struct own_stack *stack = percall_own_stack_user.current;

	return !stack || !stack->program_sp || stack == percall_own_stack_at(registers[REG_RSP]);
}

bool percall_interrupt_can_finish(const uintptr_t *registers)
{
	return has_stack(registers) && probe_sp(registers);
}

/*
 * The signal's frame lies 128 bytes below the probe's stack pointer, or more. A probe goes less
 * deep than that, provided that its slow path has a stack of its own.
 */
void percall_interrupt_finish(uintptr_t *registers)
{
	bool lend = !percall_own_stack_user.current;
	void *memory = lend ? percall_memory_map(OWN_STACK_LENT_BYTES) : NULL;
	uintptr_t *sp = probe_sp(registers);

	if (lend && !memory)
		return;
	if (memory)
		percall_own_stack_lend(memory);
	if (in_probe(registers[REG_RIP]) || in_probe(*sp))
		run_to_stub(registers, sp);
	else
		run_to_hook(registers, sp);
	if (memory) {
		percall_own_stack_reclaim(NULL);
		percall_memory_unmap(memory, OWN_STACK_LENT_BYTES);
	}
}

static bool is_exit_stub(uintptr_t stub)
{
	return stub == stub_entry(PATCH_EXIT);
}

static void undo_stub(uintptr_t *registers, uintptr_t stub, unsigned int offset)
{
	uintptr_t *sp = &registers[REG_RSP];

	if (offset > STUB_PUSH)
		registers[REG_RAX] = pop(sp);
	if (is_exit_stub(stub))
		*sp += offset >= STUB_BODY ? PATCH_RED_ZONE : 0;
	registers[REG_RIP] = is_exit_stub(stub) ? stub : pop(sp) - CALL_BYTES;
}

static void complete_stub(uintptr_t *registers, uintptr_t stub, unsigned int offset)
{
	uintptr_t *sp = &registers[REG_RSP], *flags = &registers[REG_EFL], rax = registers[REG_RAX];
	const uint8_t *ret = (const uint8_t *)stub + STUB_RETURN;

	if (offset <= STUB_BACK)
		*flags = (*flags & ~OVERFLOW_FLAG) | (rax & 1 ? OVERFLOW_FLAG : 0);
	if (offset <= STUB_SAHF)
		*flags = (*flags & ~LAHF_FLAGS) | (rax >> 8 & LAHF_FLAGS);
	if (offset <= STUB_POP)
		registers[REG_RAX] = pop(sp);
	if (is_exit_stub(stub))
		*sp += offset <= STUB_RETURN ? PATCH_RED_ZONE : 0;
	registers[REG_RIP] = pop(sp);
	if (!is_exit_stub(stub))
		*sp += ret[1];
}

void percall_interrupt_leave_stub(uintptr_t *registers)
{
	uintptr_t pc = registers[REG_RIP];
	unsigned int offset = pc % STUB_BYTES;

	if (in_stub(pc))
		(offset <= STUB_CALL ? undo_stub : complete_stub)(registers, pc - offset, offset);
}

/* The program calls some trampolines in place of a library function. Returns that function. */
static uintptr_t import_after(const struct patch_area *area, const struct patch_row *row,
			      const uintptr_t *registers)
{
	const uint8_t *code = (const uint8_t *)registers[REG_RIP];

	/* Past any calls of probes, which start with a lea. */
	while ((row->place & PATCH_ROW_WORDS) != 1 || code[0] == 0x48)
		code = (const uint8_t *)area + ((++row)->place >> PATCH_ROW_SHIFT);
	if (code[0] == 0x4c) /* mov slot(%rip), %r11 */
		return *(const uintptr_t *)far_end(code + 3);
	/* A jump through a slot: the program's, or that of a wrapper. */
	if (area_holds(area, far_end(code + 2)))
		return registers[REG_R11];
	return *(const uintptr_t *)far_end(code + 2);
}

static bool leave_trampoline(struct position *at, const uintptr_t *registers)
{
	const struct patch_area *area = area_at(at->pc);
	const struct patch_row *row = area ? percall_patch_row(area, at->pc) : NULL;

	if (!row)
		return false;
	/* The trampolines of the loader and of libgcc stand for no instruction of the program. */
	if (!row->origin && area->order.nr_rows == 1)
		return false;
	at->sp += ((row->place & PATCH_ROW_WORDS) - !row->origin) * WORD;
	at->pc = row->origin ? (uintptr_t)area + row->origin : import_after(area, row, registers);
	return true;
}

static bool leave_wrapper(struct position *at, const struct patch_wrapper *wrapper,
			  uintptr_t callee)
{
	uintptr_t words = (at->pc - wrapper->lowered) / WRAP_PUSH_BYTES;

	if (at->pc < wrapper->start || at->pc >= wrapper->end)
		return false;
	if (at->pc >= wrapper->lowered && at->pc < wrapper->raised)
		at->sp += PATCH_RED_ZONE + WORD +
			  (words < wrapper->words ? words : wrapper->words) * WORD;
	at->pc = at->pc < wrapper->back ? callee : pop(&at->sp);
	return true;
}

static bool leave_exit(struct position *at)
{
	if (!is_exit_stub(at->pc))
		return false;
	at->pc = pop(&at->sp);
	return true;
}

struct position percall_interrupt_position(const uintptr_t *registers)
{
	struct position at = { registers[REG_RSP], registers[REG_RIP] };

	/* A function may return to a wrapper, and that to another. */
	if (!leave_trampoline(&at, registers))
		while (leave_exit(&at) ||
		       leave_wrapper(&at, &percall_patch_wrappers[0], registers[REG_R11]) ||
		       leave_wrapper(&at, &percall_patch_wrappers[1], registers[REG_R11]))
			continue;
	return at;
}
