// SPDX-License-Identifier: MIT
/* The few edits in libraries that get no probes, by which libpercall hears of what they do. */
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

static bool can_move(const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < JUMP_BYTES;) {
		struct shape shape = shape_of(bytes + at, size - at);

		if (shape.kind > INSN_MOVE || shape.field)
			return false;
		at += shape.length;
	}
	return true;
}

/* Has @symbol call @probe with its arguments, and go on. */
static void add_listener(struct plan *plan, const struct symbol *symbol, enum patch_probe probe)
{
	const uint8_t *bytes = past_endbr(plan, symbol);
	uint32_t start, at;

	if (!bytes)
		return;
	start = at = bytes - plan->text;
	if (!can_move(bytes, plan->size - start) || start % PATCH_PAGE > PATCH_PAGE - JUMP_BYTES)
		return;
	add_hook(plan, symbol, start);
	put_row(plan, start, PATCH_ROW_PROBE);
	PUT(plan, 0x57); /* push %rdi */
	put_row(plan, start, PATCH_ROW_PROBE + 1);
	put_call_probe(plan, probe);
	PUT(plan, 0x5f); /* pop %rdi */
	while (at < start + JUMP_BYTES) {
		struct detour detour = { at, here(plan) };
		size_t length = shape_of(plan->text + at, plan->size - at).length;

		if (at > start)
			g_array_append_val(plan->detours, detour);
		put_row(plan, at, 0);
		put(plan, plan->text + at, length);
		at += length;
	}
	put_row(plan, at, PATCH_ROW_PROBE);
	PUT(plan, 0xe9);
	put_module_distance(plan, plan->base + at, 0);
}

struct plan *plan_seccomp_hook(struct binary *libc)
{
	const struct symbol *prctl = function_named(libc, "prctl");
	const struct symbol *syscall = function_named(libc, "syscall");
	struct plan *plan = plan_new(libc);

	if (!plan)
		return NULL;
	/* A plan's functions and detours go by address. */
	if (prctl < syscall)
		add_listener(plan, prctl, PATCH_PRCTL);
	add_listener(plan, syscall, PATCH_SYSCALL);
	if (prctl > syscall)
		add_listener(plan, prctl, PATCH_PRCTL);
	plan_finish(plan);
	return plan;
}
