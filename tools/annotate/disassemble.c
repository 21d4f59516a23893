// SPDX-License-Identifier: MIT
#include "tools/annotate/disassemble.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>

#define MNEMONIC_WIDTH 7
#define WORD_SIZE 4

static void set_up_formatter(ZydisFormatter *formatter, bool intel)
{
	static const ZyanUPointer properties[][2] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};

	ZydisFormatterInit(formatter,
			   intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		ZydisFormatterSetProperty(formatter, properties[i][0], properties[i][1]);
}

/* Says where a branch goes: up or down in this function, or to which other. */
static void describe_target(struct binary *binary, const struct symbol *piece, uint64_t from,
			    uint64_t to, GString *text, uint64_t *jump)
{
	const struct symbol *symbol = binary_symbol_at(binary, to);

	if (symbol && symbol->owner == piece->owner && to != piece->owner->address) {
		*jump = to;
		if (symbol == piece && to <= from)
			g_string_append(text, "  (back)");
	} else if (symbol) {
		g_string_append_printf(text, "  <%s>", binary_symbol_name(binary, symbol).name);
	}
}

size_t disassemble(struct binary *binary, const struct symbol *piece, uint64_t address, bool intel,
		   char **text, uint64_t *jump)
{
	size_t size = MIN(piece->address + piece->size - address, ZYDIS_MAX_INSTRUCTION_LENGTH);
	const uint8_t *bytes = binary_bytes(binary, address, size);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisFormatter formatter;
	ZydisDecoder decoder;
	GElf_Ehdr header;
	char buffer[256];
	GString *line;
	uint64_t to;
	int length;

	*jump = 0;
	if (!bytes || !gelf_getehdr(binary_elf(binary), &header))
		return 0;
	if (header.e_machine != EM_X86_64) {
		uint32_t word = 0;

		memcpy(&word, bytes, MIN(size, WORD_SIZE));
		*text = g_strdup_printf(".inst   0x%08" PRIx32, word);
		return WORD_SIZE;
	}

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	set_up_formatter(&formatter, intel);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
							instruction.operand_count_visible, buffer,
							sizeof(buffer), address, NULL))) {
		*text = g_strdup_printf(".byte   0x%02x", *bytes);
		return 1;
	}
	length = strcspn(buffer, " ");
	line = g_string_new(NULL);
	g_string_printf(line, "%-*.*s%s", buffer[length] ? MNEMONIC_WIDTH : 0, length, buffer,
			buffer + length);
	if (instruction.operand_count_visible && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands[0].imm.is_relative &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction, operands, address, &to)))
		describe_target(binary, piece, address, to, line, jump);
	*text = g_string_free(line, false);
	return instruction.length;
}
