// SPDX-License-Identifier: MIT
#include "tools/runtime/emulate.h"

#include "tools/symbols/x86.h"

#define MAX_EXTENSIONS 4
#define WINDOW_BYTES 256

/* The stretch of code that was last fetched. */
struct window {
	uint64_t start, size;
	uint8_t bytes[WINDOW_BYTES];
};

static bool fetch(struct window *window, const struct remote *remote, uint64_t pc, uint64_t end,
		  struct x86_instruction *instruction)
{
	if (pc < window->start ||
	    MIN(pc + ZYDIS_MAX_INSTRUCTION_LENGTH, end) > window->start + window->size) {
		window->start = pc;
		window->size = MIN(end - pc, WINDOW_BYTES);
		if (!remote_read(remote, pc, window->bytes, window->size))
			return false;
	}
	return x86_decode(window->bytes + (pc - window->start), window->start + window->size - pc,
			  instruction);
}

/* The DWARF number of the general register that @reg is part of, or -1. */
static int number_of(ZydisRegister reg)
{
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return -1;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

static bool get(const struct machine *machine, int number, uint64_t *value)
{
	if (number < 0 || !(machine->known & 1u << number))
		return false;
	*value = machine->registers[number];
	return true;
}

static void set(struct machine *machine, int number, bool known, uint64_t value)
{
	if (number < 0)
		return;
	machine->registers[number] = known ? value : 0;
	machine->known = (machine->known & ~(1u << number)) | (unsigned int)known << number;
}

bool machine_load(const struct machine *machine, uint64_t address, uint64_t *value)
{
	for (unsigned int i = machine->nr_stores; i--;) {
		if (machine->stores[i].address == address) {
			*value = machine->stores[i].value;
			return true;
		}
	}
	return stack_read(machine->stack, address, value);
}

static void store(struct machine *machine, uint64_t address, uint64_t value)
{
	if (machine->nr_stores == MACHINE_STORES)
		return;
	machine->stores[machine->nr_stores].address = address;
	machine->stores[machine->nr_stores++].value = value;
}

static bool address_of(const struct machine *machine, const ZydisDecodedOperand *operand,
		       uint64_t *address)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
	    !get(machine, number_of(operand->mem.base), address))
		return false;
	*address += operand->mem.disp.value;
	return true;
}

static bool value_of(const struct machine *machine, const ZydisDecodedOperand *operand,
		     uint64_t *value)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*value = operand->imm.value.u;
		return true;
	}
	if (operand->size != 64)
		return false;
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return get(machine, number_of(operand->reg.value), value);
	return address_of(machine, operand, value) && machine_load(machine, *value, value);
}

static void assign(struct machine *machine, const ZydisDecodedOperand *operand, bool known,
		   uint64_t value)
{
	uint64_t address;

	known = known && operand->size == 64;
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		set(machine, number_of(operand->reg.value), known, value);
	else if (known && address_of(machine, operand, &address))
		store(machine, address, value);
}

static bool pop(struct machine *machine, uint64_t *value)
{
	machine->registers[X86_SP] += 8;
	return machine_load(machine, machine->registers[X86_SP] - 8, value);
}

/* Any instruction that is not a branch. */
static void execute(struct machine *machine, const struct x86_instruction *instruction)
{
	const ZydisDecodedOperand *to = &instruction->operands[0], *from = to + 1;
	ZydisMnemonic mnemonic = instruction->is.mnemonic;
	uint64_t a = 0, b = 0;
	bool known;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		if (value_of(machine, to, &a))
			store(machine, machine->registers[X86_SP] - 8, a);
		/* fall through */
	case ZYDIS_MNEMONIC_PUSHFQ:
		machine->registers[X86_SP] -= 8;
		break;
	case ZYDIS_MNEMONIC_POP:
		known = pop(machine, &a);
		assign(machine, to, known, a);
		break;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(machine, &a);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		known = get(machine, X86_BP, &a);
		set(machine, X86_SP, known, a);
		known = pop(machine, &a);
		set(machine, X86_BP, known, a);
		break;
	case ZYDIS_MNEMONIC_MOV:
		known = value_of(machine, from, &a);
		assign(machine, to, known, a);
		break;
	case ZYDIS_MNEMONIC_LEA:
		known = address_of(machine, from, &a);
		assign(machine, to, known, a);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_AND:
		known = value_of(machine, to, &a) && value_of(machine, from, &b);
		if (mnemonic == ZYDIS_MNEMONIC_AND)
			assign(machine, to, known, a & b);
		else
			assign(machine, to, known, mnemonic == ZYDIS_MNEMONIC_ADD ? a + b : a - b);
		break;
	default:
		for (unsigned int i = 0; i < instruction->is.operand_count; i++)
			if (to[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				assign(machine, &to[i], false, 0);
	}
}

/*
 * A conditional branch is passed the first time and taken the second, in turns, which leads out of
 * a loop whichever end its test is at. @passed is a small hash set of their addresses.
 */
static bool takes_branch(uint64_t *passed, uint64_t pc)
{
	uint64_t bit = 1ull << (pc % 61);

	*passed ^= bit;
	return !(*passed & bit);
}

static bool releases(const struct machine *machine, const struct x86_instruction *instruction)
{
	struct machine after = *machine;

	if (instruction->is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return true;
	execute(&after, instruction);
	if (!(after.known & 1u << X86_SP))
		return true;
	return after.registers[X86_SP] > machine->registers[X86_SP] &&
	       machine->registers[X86_SP] < machine->first_sp;
}

enum emulation_end machine_run(struct machine *machine, const struct remote *remote, uint64_t start,
			       uint64_t end, unsigned int steps)
{
	struct window window = { 0 };
	uint64_t passed = 0;

	for (unsigned int done = 0, limit = steps; done < MIN(limit, MAX_EXTENSIONS * steps);
	     done++) {
		uint64_t sp = machine->registers[X86_SP], next, target;
		struct x86_instruction instruction;
		const ZydisDecodedOperand *operand = instruction.operands;

		if (machine->pc < start || machine->pc >= end ||
		    !fetch(&window, remote, machine->pc, end, &instruction))
			return EMULATION_FAILED;
		next = machine->pc + instruction.is.length;
		target = next + instruction.is.raw.imm[0].value.s;

		if (machine->stop_at_release && releases(machine, &instruction))
			return EMULATION_TIRED;
		switch (instruction.is.meta.category) {
		case ZYDIS_CATEGORY_CALL:
			return EMULATION_CALLED;
		case ZYDIS_CATEGORY_RET:
			return pop(machine, &machine->pc) ? EMULATION_RETURNED : EMULATION_FAILED;
		case ZYDIS_CATEGORY_UNCOND_BR:
			if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    value_of(machine, operand, &machine->pc))
				return EMULATION_RETURNED;
			if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
				return EMULATION_JUMPED;
			if (target < start || target >= end)
				return EMULATION_LEFT;
			next = target;
			break;
		case ZYDIS_CATEGORY_COND_BR:
			if (target >= start && target < end && takes_branch(&passed, next))
				next = target;
			break;
		default:
			execute(machine, &instruction);
		}
		if (!(machine->known & 1u << X86_SP))
			return EMULATION_FAILED;
		if (machine->registers[X86_SP] != sp)
			limit = done + 1 + steps;
		machine->pc = next;
	}
	return EMULATION_TIRED;
}

void machine_init(struct machine *machine, const struct runtime_frame *frame,
		  const struct runtime_stack *stack)
{
	*machine = (struct machine){ .pc = frame->pc, .first_sp = frame->sp, .stack = stack };
	for (int i = 0; frame->registers && i < X86_REGISTERS; i++)
		set(machine, i, true, frame->registers[i]);
	set(machine, X86_SP, true, frame->sp);
	set(machine, X86_BP, true, frame->fp);
}

struct runtime_frame machine_frame(const struct machine *machine)
{
	return (struct runtime_frame){ .pc = machine->pc,
				       .sp = machine->registers[X86_SP],
				       .fp = machine->registers[X86_BP] };
}

bool machine_caller_on_top(const struct machine *machine, struct runtime_frame *caller)
{
	*caller = machine_frame(machine);
	caller->sp += 8;
	return machine_load(machine, caller->sp - 8, &caller->pc);
}

bool follows_call(const struct remote *remote, uint64_t pc)
{
	uint8_t code[X86_CALL_BYTES];
	uint64_t target;

	return remote_read(remote, pc - sizeof(code), code, sizeof(code)) &&
	       x86_ends_with_call(code + sizeof(code), pc, &target);
}
