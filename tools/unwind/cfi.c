// SPDX-License-Identifier: MIT
/* libdw runs the unwind tables' programs; the resulting rows are applied here. */
#include "tools/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

#define EXPRESSION_DEPTH 16

/* A register plus an offset, in the common case; else an expression, which libdw keeps. */
struct place {
	const Dwarf_Op *expression;
	int64_t offset;
	uint16_t length;
	uint8_t base;
	uint8_t target;
	bool is_value; /* and not the address of the value */
};

#define BASE_CFA UINT8_MAX

struct cfi_rule {
	struct place cfa;
	bool signal, root;
	uint8_t count;
	struct place saved[];
};

static Dwarf_Frame *find_row(struct binary *binary, uint64_t address)
{
	static GHashTable *eh_frames;
	Dwarf_Frame *row;
	void *table;

	if (!eh_frames)
		eh_frames = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_lookup_extended(eh_frames, binary, NULL, &table)) {
		table = dwarf_getcfi_elf(binary_elf(binary));
		g_hash_table_insert(eh_frames, binary, table);
	}
	if (!dwarf_cfi_addrframe(table, address, &row) ||
	    !dwarf_cfi_addrframe(dwarf_getcfi(binary_dwarf(binary)), address, &row))
		return row;
	return NULL;
}

/* Returns false if the register keeps its value, or is undefined: then *@undefined is set. */
static bool read_place(Dwarf_Frame *row, int number, struct place *place, bool *undefined)
{
	Dwarf_Op simple[3], *ops = NULL;
	size_t length = 0;

	*place = (struct place){ .target = number, .base = BASE_CFA };
	if (dwarf_frame_register(row, number, simple, &ops, &length) || !length) {
		*undefined = ops;
		return false;
	}
	if (ops[length - 1].atom == DW_OP_stack_value) {
		place->is_value = true;
		length--;
	}
	if (ops != simple) {
		place->expression = ops;
		place->length = MIN(length, UINT16_MAX);
	} else if (ops[0].atom == DW_OP_regx) {
		place->base = MIN(ops[0].number, NR_REGISTERS);
		place->is_value = true;
	} else if (length == 2) {
		place->offset = ops[1].number;
	}
	return true;
}

struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *row = find_row(binary, address);
	struct place saved[NR_REGISTERS + 1];
	struct cfi_rule head = {}, *rule;
	size_t length;
	Dwarf_Op *ops;

	if (!row || dwarf_frame_cfa(row, &ops, &length) || !length ||
	    dwarf_frame_info(row, NULL, NULL, &head.signal) != REGISTER_RETURN) {
		free(row);
		return NULL;
	}
	if (length == 1 && ops[0].atom == DW_OP_bregx)
		head.cfa = (struct place){ .base = MIN(ops[0].number, NR_REGISTERS),
					   .offset = ops[0].number2 };
	else
		head.cfa = (struct place){ .expression = ops, .length = MIN(length, UINT16_MAX) };

	/* libdw calls some callee-saved registers undefined by default, so only one is believed. */
	for (int number = 0; number <= MAX(NR_REGISTERS - 1, REGISTER_RETURN); number++) {
		bool undefined = false;

		head.count += read_place(row, number, &saved[head.count], &undefined);
		head.root |= undefined && number == REGISTER_RETURN;
	}
	free(row);

	rule = g_malloc(sizeof(head) + head.count * sizeof(*saved));
	*rule = head;
	memcpy(rule->saved, saved, head.count * sizeof(*saved));
	return rule;
}

bool cfi_uses_frame_pointer(const struct cfi_rule *rule)
{
	return !rule->cfa.expression && rule->cfa.base == REGISTER_FP;
}

static bool register_get(const struct registers *registers, uint64_t number, uint64_t *value)
{
	/* x86-64's stubs tell from the program counter how much they have pushed. */
	if (number == REGISTER_RETURN && CALL_PUSHES_RETURN)
		*value = registers->pc;
	else if (register_known(registers, number))
		*value = registers->value[number];
	else
		return false;
	return true;
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
	switch (operation) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right & 63;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* Knows the operations that compilers, linkers, libc and OpenSSL put in unwind tables. */
static bool evaluate(const struct place *place, const struct runtime_stack *stack,
		     const struct registers *registers, uint64_t cfa, uint64_t *result)
{
	uint64_t values[EXPRESSION_DEPTH + 1] = {}, *top = values;

	for (const Dwarf_Op *op = place->expression; op < place->expression + place->length; op++) {
		bool good = true;

		if (top == values + EXPRESSION_DEPTH)
			return false;
		if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
			*++top = op->atom - DW_OP_lit0;
		} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
			*++top = op->number;
		} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
			good = register_get(registers, op->atom - DW_OP_breg0, ++top);
			*top += op->number;
		} else if (op->atom == DW_OP_call_frame_cfa) {
			*++top = cfa;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_deref) {
			good = stack_read(stack, *top, top);
		} else if (top > values) {
			top--;
			good = op->atom == DW_OP_drop || combine(op->atom, top, top[1]);
		} else {
			good = false;
		}
		if (!good)
			return false;
	}
	*result = *top;
	return top > values;
}

static inline bool locate(const struct place *place, const struct runtime_stack *stack,
			  const struct registers *registers, uint64_t cfa, uint64_t *result)
{
	if (place->expression)
		return evaluate(place, stack, registers, cfa, result);
	if (place->base != BASE_CFA && !register_known(registers, place->base))
		return false;
	*result = (place->base == BASE_CFA ? cfa : registers->value[place->base]) + place->offset;
	return true;
}

enum cfi_result cfi_step(const struct cfi_rule *rule, const struct runtime_stack *stack,
			 struct registers *registers, uint64_t *slot)
{
	struct registers caller = *registers;
	bool has_return =
		!CALL_PUSHES_RETURN && register_get(registers, REGISTER_RETURN, &caller.pc);
	uint64_t cfa;

	if (rule->root)
		return CFI_ROOT;
	if (!locate(&rule->cfa, stack, registers, 0, &cfa))
		return CFI_FAILED;
	caller.value[REGISTER_SP] = cfa;
	*slot = 0;

	for (const struct place *place = rule->saved; place < rule->saved + rule->count; place++) {
		uint64_t address = 0, value;
		bool found = locate(place, stack, registers, cfa, &address);

		value = address;
		if (found && !place->is_value) {
			/* Tables go on naming a register's slot after an epilogue has popped it. */
			if (address < registers->value[REGISTER_SP] && address < stack->base &&
			    place->target < NR_REGISTERS)
				continue;
			found = stack_read(stack, address, &value);
		}
		if (place->target == REGISTER_RETURN) {
			has_return = found;
			caller.pc = value;
			*slot = place->is_value ? 0 : address;
		} else if (found) {
			register_set(&caller, place->target, value);
		} else {
			caller.known &= ~(1U << place->target);
		}
	}
	if (!has_return)
		return CFI_FAILED;
	*registers = caller;
	return rule->signal ? CFI_STEPPED_SIGNAL : CFI_STEPPED;
}
