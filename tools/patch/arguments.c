// SPDX-License-Identifier: MIT
/*
 * A wrapper that calls a library function for the program passes on PATCH_COPIED_WORDS of the
 * arguments on the stack. This tells whether that is sure to be all of them.
 */
#include "tools/patch/registers.h"

#define MAX_FORMAT_BYTES 1024

/* The argument of @linkage that is its format, counted from 0; or -1. */
static int format_argument(const char *linkage)
{
	static const struct {
		const char *names;
		int argument;
	} formats[] = {
		{ " printf scanf __isoc99_scanf __isoc23_scanf warn warnx ", 0 },
		{ " __printf_chk fprintf dprintf sprintf asprintf syslog fscanf sscanf ", 1 },
		{ " __isoc99_fscanf __isoc99_sscanf __isoc23_fscanf __isoc23_sscanf ", 1 },
		{ " __fprintf_chk __dprintf_chk __asprintf_chk __syslog_chk snprintf error ", 2 },
		{ " __sprintf_chk ", 3 },
		{ " __snprintf_chk error_at_line ", 4 },
	};
	g_autofree char *word = g_strconcat(" ", linkage, " ", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (strstr(formats[i].names, word))
			return formats[i].argument;
	}
	return -1;
}

static bool is_read_only(const struct code *code, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary_elf(code->binary), i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return !(segment.p_flags & PF_W);
	}
	return false;
}

/* The largest argument is a long double, of two words. */
static bool format_asks_for_few(const struct code *code, const struct insn *insn,
				const char *linkage)
{
	static const ZydisRegister registers[] = { ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
						   ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX,
						   ZYDIS_REGISTER_R8 };
	int argument = format_argument(linkage);
	unsigned int words = 0;
	uint64_t format;

	if (argument < 0 || !register_is_constant(code, insn, registers[argument], &format) ||
	    !is_read_only(code, format))
		return false;
	for (unsigned int i = 0; i < MAX_FORMAT_BYTES; i++) {
		const uint8_t *letter = binary_bytes(code->binary, format + i, 1);

		if (!letter || !*letter)
			return letter && words <= PATCH_COPIED_WORDS;
		words += *letter == '%' || *letter == '*' ? 2 : 0;
	}
	return false;
}

/* A call's arguments are in its function's own frame. Those of a jump are in some other's. */
static bool has_small_frame(const struct code *code, const struct insn *call)
{
	return insn_is_call(call) &&
	       code_frame_bytes(code, call - code->insns) <= PATCH_COPIED_WORDS * sizeof(uint64_t);
}

bool code_can_wrap(const struct code *code, const struct insn *insn)
{
	const struct plan_import *import =
		&g_array_index(code->plan->imports, struct plan_import, code_import(code, insn));

	if (import->habit != HABIT_VARIADIC)
		return import->habit != HABIT_SELF_AWARE;
	return has_small_frame(code, insn) || format_asks_for_few(code, insn, import->linkage);
}
