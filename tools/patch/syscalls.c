// SPDX-License-Identifier: MIT
/*
 * Finds the system calls that a module makes without libc, and that libpercall must hear of: those
 * that set a seccomp filter, which would kill for libpercall's own calls, or a signal handler.
 */
#include "tools/patch/registers.h"
#include "tools/patch/shape.h"
#include "tools/symbols/ehframe.h"

#define SYSCALL "\x0f\x05"
#define SURROUNDINGS 12

/* The numbers of x86-64, whatever the tool is built for. */
#define NR_RT_SIGACTION 13
#define NR_PRCTL 157
#define NR_SECCOMP 317
#define NR_PR_SET_SECCOMP 22

/* Data holds the two bytes of a system call now and then, but hardly among what code would. */
static bool looks_like_code(const struct code *code, const struct piece *piece, uint32_t index)
{
	const struct insn *writer = &code->insns[index];
	struct x86_instruction found;

	for (uint32_t i = index - MIN(index - piece->first, SURROUNDINGS); i < index; i++) {
		if (code->insns[i].kind == INSN_BAD)
			return false;
	}
	return register_find_writer(code, &writer, ZYDIS_REGISTER_RAX, &found) &&
	       found.is.meta.category == ZYDIS_CATEGORY_DATAXFER &&
	       found.is.mnemonic != ZYDIS_MNEMONIC_XCHG && found.operands->size >= 32;
}

static bool is_ours(const struct code *code, const struct piece *piece, const struct insn *insn)
{
	GElf_Shdr probes;

	return (piece->symbol && piece->symbol->linkage &&
		g_str_has_prefix(piece->symbol->linkage, "percall_")) ||
	       (binary_section(code->binary, "percall_probes", &probes) &&
		insn_address(code, insn) - probes.sh_addr < probes.sh_size);
}

enum syscall_interest code_syscall_interest(const struct code *code, uint32_t index)
{
	const struct insn *insn = &code->insns[index];
	const struct piece *piece;
	uint64_t number, option;

	if (insn->kind != INSN_SYSCALL || memcmp(insn_bytes(code, insn), SYSCALL, 2) != 0)
		return SYSCALL_HARMLESS;
	piece = code_piece_of(code, index);
	if (is_ours(code, piece, insn))
		return SYSCALL_HARMLESS;
	if (!register_is_constant(code, insn, ZYDIS_REGISTER_RAX, &number))
		return piece->flags & PIECE_UNSURE && !looks_like_code(code, piece, index)
			       ? SYSCALL_HARMLESS
			       : SYSCALL_MAY_CONFINE;

	/* The kernel takes the low halves of both. */
	switch ((uint32_t)number) {
	case NR_RT_SIGACTION:
		return SYSCALL_SETS_HANDLER;
	case NR_PRCTL:
		return register_is_constant(code, insn, ZYDIS_REGISTER_RDI, &option) &&
				       (uint32_t)option != NR_PR_SET_SECCOMP
			       ? SYSCALL_HARMLESS
			       : SYSCALL_MAY_CONFINE;
	case NR_SECCOMP:
		return SYSCALL_MAY_CONFINE;
	default:
		return SYSCALL_HARMLESS;
	}
}

/* @unexplained counts the places with those two bytes that are not known to be within others. */
struct search {
	const struct plan *plan;
	int64_t unexplained;
	bool found;
};

static int64_t count_pairs(const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size;
	int64_t count = 0;

	for (; (bytes = memmem(bytes, end - bytes, SYSCALL, 2)); bytes++)
		count++;
	return count;
}

static void search_function(void *data, const struct eh_entry *entry)
{
	struct search *search = data;
	const struct plan *plan = search->plan;
	uint64_t at = entry->start - plan->base, end = at + entry->size;
	int64_t pairs;

	if (at >= plan->size || entry->size > plan->size - at)
		return;
	pairs = count_pairs(plan->text + at, entry->size);
	search->unexplained -= pairs;
	while (pairs && at < end) {
		struct shape shape = shape_of(plan->text + at, end - at);

		search->found |= shape.kind == INSN_SYSCALL || shape.kind == INSN_BAD;
		at += shape.length;
	}
}

bool plan_may_have_syscalls(const struct plan *plan)
{
	struct search search = { plan, count_pairs(plan->text, plan->size), false };

	if (search.unexplained)
		eh_frame_each(plan->binary, search_function, &search);
	return search.found || search.unexplained;
}
