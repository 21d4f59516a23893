// SPDX-License-Identifier: MIT
#include "tools/symbols/x86.h"

#include <string.h>

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction->is,
						   instruction->operands));
}

bool x86_ends_with_call(const uint8_t *end, uint64_t address, uint64_t *target)
{
	struct x86_instruction call;
	int32_t distance;

	*target = 0;
	if (end[-5] == 0xe8) {
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
		*target = address + distance;
		return true;
	}
	for (int length = 2; length <= X86_CALL_BYTES; length++) {
		if (end[-length] == 0xff && x86_decode(end - length, length, &call) &&
		    call.is.mnemonic == ZYDIS_MNEMONIC_CALL && call.is.length == length)
			return true;
	}
	return false;
}
