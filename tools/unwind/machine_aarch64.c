// SPDX-License-Identifier: MIT
#include "tools/unwind/machine.h"

#include <string.h>

void registers_from_perf(struct registers *registers, const uint64_t *words)
{
	memcpy(registers->value, words, sizeof(registers->value));
	registers->pc = words[NR_REGISTERS];
	registers->known = ALL_REGISTERS;
}

void registers_from_ptrace(struct registers *registers, const struct user_regs_struct *from)
{
	uint64_t words[NR_REGISTERS + 1];

	memcpy(words, from, sizeof(words));
	registers_from_perf(registers, words);
}

void registers_from_context(struct registers *registers, const uint64_t *words)
{
	/* The same order, after the fault address. */
	registers_from_perf(registers, words + 1);
}

bool machine_ends_with_call(const uint8_t *code, uint64_t address, uint64_t *target)
{
	uint32_t word;

	memcpy(&word, code + CALL_SIZE_MAX - sizeof(word), sizeof(word));
	*target = 0;
	if ((word & 0xfc000000) != 0x94000000)		  /* bl */
		return (word & 0xfefff000) == 0xd63f0000; /* blr, authenticated or not */
	*target = address - sizeof(word) + ((int32_t)(word << 6) >> 4);
	return true;
}

size_t machine_instruction_size(const uint8_t *code, size_t size)
{
	(void)code;
	return size < sizeof(uint32_t) ? 0 : sizeof(uint32_t);
}

bool machine_may_jump_to(const uint8_t *code, size_t size, uint64_t target)
{
	uint32_t word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, code + at, sizeof(word));
		if ((word & 0xfefff000) == 0xd61f0000) /* br */
			return true;
		if ((word & 0xfc000000) == 0x14000000 &&
		    at + ((int32_t)(word << 6) >> 4) == target) /* b */
			return true;
	}
	return false;
}

bool machine_is_sigreturn(const uint8_t *code)
{
	/* mov x8, #SYS_rt_sigreturn; svc #0 */
	static const uint32_t words[] = { 0xd2801168, 0xd4000001 };

	return !memcmp(code, words, sizeof(words));
}

bool machine_keeps_frame_pointer(const uint8_t *code, size_t size, uint64_t *below)
{
	uint32_t word;

	*below = 0;
	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, code + at, sizeof(word));
		if ((word & 0xffc003ff) == 0x910003fd) { /* add x29, sp, #below */
			*below = word >> 10 & 0xfff;
			return true;
		}
	}
	return false;
}
