// SPDX-License-Identifier: MIT
/* The few edits in libraries that get no probes, by which libpercall hears of what they do. */
#include <stdlib.h>

#include "tools/patch/assemble.h"
#include "tools/patch/code.h"
#include "tools/patch/shape.h"

#define JUMP_BYTES 5

/* Adds a jump at @at, in @symbol, to what is put next. */
static void add_hook(struct plan *plan, const struct symbol *symbol, uint32_t at)
{
	struct plan_function function = { .symbol = symbol, .edits = { plan->edits->len, 1 } };
	struct edit edit = { .at = at,
			     .to = here(plan),
			     .import = PLAN_NONE,
			     .length = JUMP_BYTES,
			     .kind = EDIT_JUMP };

	g_array_append_val(plan->functions, function);
	g_array_append_val(plan->edits, edit);
}

static const struct symbol *function_named(struct binary *binary, const char *linkage)
{
	return binary_symbol_at(binary, binary_lookup(binary, linkage));
}

/* The first instruction of @symbol that matters, or NULL if the plan does not hold it. */
static const uint8_t *past_endbr(const struct plan *plan, const struct symbol *symbol)
{
	const uint8_t *bytes;

	if (!plan || !symbol || symbol->address - plan->base >= plan->size)
		return NULL;
	bytes = plan->text + (symbol->address - plan->base);
	return bytes + (memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4);
}

/* _dl_debug_state() is a lone ret, for debuggers to put a breakpoint on, and then padding. */
struct plan *plan_loader_hook(struct binary *loader)
{
	static const uint8_t padding_starts[] = { 0x66, 0x0f, 0x90, 0xcc };
	const struct symbol *symbol = function_named(loader, "_dl_debug_state");
	struct plan *plan = plan_new(loader);
	const uint8_t *bytes = past_endbr(plan, symbol);

	if (!bytes || bytes[0] != 0xc3 || symbol->address % 16 ||
	    !memchr(padding_starts, bytes[1], sizeof(padding_starts)) ||
	    binary_symbol_at(loader, plan->base + (bytes - plan->text) + 4)) {
		plan_free(plan);
		return NULL;
	}
	add_hook(plan, symbol, bytes - plan->text);
	put_jump_probe(plan, PATCH_LOADED);
	plan_finish(plan);
	return plan;
}

/* libgcc calls its own _Unwind_Find_FDE() through a stub, which is one jmp *slot(%rip). */
struct plan *plan_unwinder_hook(struct binary *libgcc)
{
	const struct symbol *symbols, *stub = NULL;
	struct plan *plan = plan_new(libgcc);
	const uint8_t *bytes, *jump;
	int32_t distance;
	size_t count;

	symbols = binary_symbols(libgcc, &count);
	for (size_t i = 0; i < count && !stub; i++) {
		if (!g_strcmp0(symbols[i].linkage, "_Unwind_Find_FDE@plt"))
			stub = &symbols[i];
	}
	bytes = past_endbr(plan, stub);
	jump = bytes ? bytes + (bytes[0] == 0xf2) : NULL;
	if (!jump || jump[0] != 0xff || jump[1] != 0x25) {
		plan_free(plan);
		return NULL;
	}
	memcpy(&distance, jump + 2, sizeof(distance));
	add_hook(plan, stub, bytes - plan->text);
	PUT(plan, 0x48, 0x8b, 0x15); /* mov slot(%rip), %rdx */
	put_module_distance(plan, plan->base + (jump + 6 - plan->text) + distance, 0);
	put_jump_probe(plan, PATCH_FIND_FDE);
	plan_finish(plan);
	return plan;
}

/*
 * The place for a jump that lets a probe run before the first system call of @symbol: that of as
 * few of the instructions before it as make room. Returns whether there is one.
 */
static bool find_syscall(const struct plan *plan, const struct symbol *symbol, struct span *before)
{
	g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint32_t));
	uint32_t at = symbol->address - plan->base, end = MIN(at + symbol->size, plan->size);
	struct shape shape = {};

	for (; at < end; at += shape.length) {
		shape = shape_of(plan->text + at, end - at);
		if (shape.kind == INSN_SYSCALL)
			break;
		if (shape.kind == INSN_PLAIN && !shape.field)
			g_array_append_val(starts, at);
		else
			g_array_set_size(starts, 0);
	}
	before->end = at;
	for (unsigned int i = starts->len; at < end && i--;) {
		before->start = g_array_index(starts, uint32_t, i);
		if (at - before->start >= JUMP_BYTES &&
		    before->start % PATCH_PAGE <= PATCH_PAGE - JUMP_BYTES)
			return true;
	}
	return false;
}

static bool branches_into(const struct plan *plan, const struct symbol *symbol, struct span span)
{
	struct code code = { .plan = (struct plan *)plan, .text = plan->text };
	uint32_t at = symbol->address - plan->base, end = MIN(at + symbol->size, plan->size);

	while (at < end) {
		struct shape shape = shape_of(plan->text + at, end - at);
		struct insn insn = {
			.at = at, .length = shape.length, .field = shape.field, .kind = shape.kind
		};

		if (insn_is_branch(&insn) &&
		    insn_target(&code, &insn) - plan->base - span.start - 1 < span.end - span.start)
			return true;
		at += shape.length;
	}
	return false;
}

static bool add_syscall_hook(struct plan *plan, const struct symbol *symbol,
			     enum patch_caller caller)
{
	struct span before;

	if (!past_endbr(plan, symbol) || !find_syscall(plan, symbol, &before) ||
	    branches_into(plan, symbol, before))
		return false;
	add_hook(plan, symbol, before.start);
	for (uint32_t at = before.start, length; at < before.end; at += length) {
		struct detour detour = { at, here(plan) };

		length = shape_of(plan->text + at, plan->size - at).length;
		if (at > before.start)
			g_array_append_val(plan->detours, detour);
		put_row(plan, at, at > before.start ? PATCH_ROW_MOVED : 0);
		put(plan, plan->text + at, length);
	}
	put_syscall_probe(plan, before.end, caller);
	return true;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *const *left = a, *const *right = b;

	return (*left > *right) - (*left < *right);
}

struct plan *plan_libc_hook(struct binary *libc)
{
	const struct symbol *sigaction = function_named(libc, "__libc_sigaction");
	const struct symbol *symbols[] = { sigaction, function_named(libc, "madvise"),
					   function_named(libc, "mlockall"),
					   function_named(libc, "prctl"),
					   function_named(libc, "syscall") };
	struct plan *plan = plan_new(libc);

	/* A plan's functions and detours go by address. */
	qsort(symbols, G_N_ELEMENTS(symbols), sizeof(*symbols), by_address);
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		if (!add_syscall_hook(plan, symbols[i],
				      symbols[i] == sigaction ? PATCH_BY_SIGACTION
							      : PATCH_BY_ANY)) {
			plan_free(plan);
			return NULL;
		}
	}
	plan_finish(plan);
	return plan;
}
