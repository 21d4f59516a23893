// SPDX-License-Identifier: MIT
#include "tools/unwind/guess.h"

#include "tools/runtime/emulate.h"

#define WORD sizeof(uint64_t)
#define EMULATED_CALLS 8
#define EMULATED_STEPS 64

/* How far from where it is expected a return address is looked for. */
#define SEARCH_SIZE 256

/* Whether a direct call to @target enters the code at @start; any code, if @size is 0. */
static bool leads_to(const struct space *space, uint64_t target, uint64_t start, uint64_t size)
{
	const struct mapping *mapping = maps_find(&space->maps, target), *own;
	const struct symbol *stub;

	if (size ? target - start < size : space_has_code(space, target))
		return true;
	own = maps_find(&space->maps, start);
	if (!mapping || !mapping->binary || !own || !own->binary)
		return false;
	stub = binary_symbol_at(mapping->binary, target - mapping->bias);
	return stub && stub->flags & SYMBOL_PLT;
}

/* Whether a call just before @address could have entered the code at @start. */
static bool may_return_to(const struct space *space, uint64_t address, uint64_t start,
			  uint64_t size)
{
	const struct mapping *mapping = maps_find(&space->maps, address - 1);
	uint8_t code[CALL_SIZE_MAX];
	uint64_t target;

	if (!space_has_code(space, address - 1))
		return false;
	/* Generated code vanishes with its process. */
	if (!space_read_code(space, address - sizeof(code), code, sizeof(code)))
		return !mapping || !mapping->binary;
	return machine_ends_with_call(code, address, &target) &&
	       (!target || leads_to(space, target, start, size));
}

/* The first slot from @from on, and under @limit, that holds such an address; or 0. */
static uint64_t search(const struct cursor *cursor, uint64_t from, uint64_t limit, uint64_t start,
		       uint64_t size)
{
	uint64_t value;

	for (uint64_t slot = from; slot < limit && stack_read(&cursor->stack, slot, &value);
	     slot += WORD) {
		if (may_return_to(cursor->space, value & CODE_ADDRESS_MASK, start, size))
			return slot;
	}
	return 0;
}

static bool return_through(struct cursor *cursor, uint64_t slot)
{
	if (!slot || !stack_read(&cursor->stack, slot, &cursor->registers.pc))
		return false;
	cursor->registers.value[REGISTER_SP] = slot + WORD;
	cursor->slot = slot;
	return true;
}

bool step_by_frame_pointer(struct cursor *cursor)
{
	uint64_t frame = cursor->registers.value[REGISTER_FP], outer, pc;

	if (!register_known(&cursor->registers, REGISTER_FP) || frame % WORD ||
	    frame < cursor->registers.value[REGISTER_SP] ||
	    !stack_read(&cursor->stack, frame, &outer) ||
	    !stack_read(&cursor->stack, frame + WORD, &pc) ||
	    !space_has_code(cursor->space, pc & CODE_ADDRESS_MASK))
		return false;
	register_set(&cursor->registers, REGISTER_FP, outer);
	return return_through(cursor, frame + WORD);
}

/* For code that was stopped before it had a frame, or after, or that never has one. */
static bool step_frameless(struct cursor *cursor, uint64_t start, uint64_t size)
{
	struct registers *registers = &cursor->registers;
	uint64_t slot = registers->value[REGISTER_SP], top;

	if (!CALL_PUSHES_RETURN) {
		top = registers->value[REGISTER_RETURN % NR_REGISTERS] & CODE_ADDRESS_MASK;
		if (!size || top - start < size || !register_known(registers, REGISTER_RETURN) ||
		    !may_return_to(cursor->space, top, start, size))
			return false;
		registers->pc = top;
		cursor->slot = 0;
		return true;
	}
	if (stack_read(&cursor->stack, slot, &top) && top == registers->value[REGISTER_FP])
		slot += WORD;
	return return_through(cursor, search(cursor, slot, slot + WORD, start, size));
}

static bool keeps_frame_pointer(const struct space *space, uint64_t start, uint64_t size,
				uint64_t *below)
{
	uint8_t code[PROLOGUE_SIZE];

	size = MIN(size, sizeof(code));
	return size && space_read_code(space, start, code, size) &&
	       machine_keeps_frame_pointer(code, size, below);
}

/* Goes by what the prologue did to the stack pointer, as far as it has run. */
static bool step_by_prologue(struct cursor *cursor, uint64_t start, uint64_t size)
{
	uint64_t sp = cursor->registers.value[REGISTER_SP], below = 0, slot;

	keeps_frame_pointer(cursor->space, start, cursor->registers.pc - start, &below);
	below = MIN(below, INT32_MAX);
	slot = search(cursor, sp + below, sp + below + WORD, 0, 0);

	/* In an epilogue it is lower down, and past arguments that were pushed it is higher up. */
	if (!slot && cursor->interrupted)
		slot = search(cursor, sp, sp + MIN(below, SEARCH_SIZE), start, size);
	return return_through(
		cursor, slot ?: search(cursor, sp + below, sp + below + SEARCH_SIZE, start, size));
}

/* Runs the code on paper, past any calls, to its return. */
static bool run_to_return(struct cursor *cursor, struct machine *machine)
{
	const struct remote remote = { .memory = space_memory(cursor->space) };
	const struct runtime_frame frame = { .pc = cursor->registers.pc,
					     .sp = cursor->registers.value[REGISTER_SP],
					     .fp = cursor->registers.value[REGISTER_FP] };
	const struct mapping *mapping = maps_find(&cursor->space->maps, frame.pc);
	uint8_t code[CALL_SIZE_MAX] = {};

	machine_init(machine, &frame, &cursor->stack);
	for (int calls = 0; mapping && calls <= EMULATED_CALLS; calls++) {
		enum emulation_end end =
			machine_run(machine, &remote, mapping->start, mapping->end, EMULATED_STEPS);

		if (end != EMULATION_CALLED)
			return end == EMULATION_RETURNED && machine->registers[X86_SP] > frame.sp &&
			       may_return_to(cursor->space, machine->pc, 0, 0);
		remote_read(&remote, machine->pc, code, sizeof(code));
		machine->pc += machine_instruction_size(code, sizeof(code));
	}
	return false;
}

/* For code whose start is not known, as when its JIT has yet to write its name out. */
static bool step_by_epilogue(struct cursor *cursor)
{
	struct registers *registers = &cursor->registers;
	uint64_t *in_vain = space_in_vain(cursor->space, registers->pc);
	struct machine machine;

	if (*in_vain == registers->pc)
		return false;
	/* It is slow, so it is not tried again where it fails or the frame pointer does as well. */
	if (!run_to_return(cursor, &machine) ||
	    (!cursor->interrupted &&
	     machine.registers[X86_SP] == registers->value[REGISTER_FP] + 2 * WORD)) {
		*in_vain = registers->pc;
		return false;
	}
	registers->pc = machine.pc;
	registers->value[REGISTER_SP] = machine.registers[X86_SP];
	registers->value[REGISTER_FP] = machine.registers[X86_BP];
	cursor->slot = machine.registers[X86_SP] - WORD;
	return true;
}

bool step_by_guess(struct cursor *cursor, uint64_t start, uint64_t size)
{
	uint64_t below;

	/* V8 always chains its frames, but makes them in stubs, and enters much code by jumps. */
	if (space_runs_v8(cursor->space))
		size = 0;
	else if (CALL_PUSHES_RETURN &&
		 (size ? !keeps_frame_pointer(cursor->space, start, size, &below) &&
				  step_by_prologue(cursor, start, size)
		       : step_by_epilogue(cursor)))
		return true;
	return (cursor->interrupted && step_frameless(cursor, start, size)) ||
	       step_by_frame_pointer(cursor);
}

bool recover_frame_pointer(struct cursor *cursor, uint64_t start, uint64_t size)
{
	uint64_t below, from, slot, value;

	/* Skipping the locals skips the stale return addresses in them. */
	if (!keeps_frame_pointer(cursor->space, start, size, &below))
		return false;
	from = cursor->registers.value[REGISTER_SP] + below + WORD;

	/* In the very place, any return address will do: it may be from before a tail call. */
	if (stack_read(&cursor->stack, from, &value) && may_return_to(cursor->space, value, 0, 0))
		slot = from;
	else
		slot = search(cursor, from, UINT64_MAX, start, size);
	if (slot)
		register_set(&cursor->registers, REGISTER_FP, slot - WORD);
	return slot;
}
