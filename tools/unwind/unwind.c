// SPDX-License-Identifier: MIT
#include "tools/unwind/unwind.h"

#include "lib/sample/ring.h"
#include "tools/profile/profile.h"
#include "tools/unwind/guess.h"
#include "tools/unwind/site.h"
#include "tools/util/task.h"

#define FIRST_READ_SIZE (256 << 10)
#define WITNESSES 16

struct unwinder {
	struct profile *names;
	GHashTable *sites;
	GByteArray *live;
};

/**
 * struct walk - one call of unwind()
 * @site:	the latest, with its @site_pc; recursion meets it again and again
 * @stepped:	the site of this step, and @callee that of the one before; NULL for other code
 * @witnesses:	the slots of the latest return addresses in the sample's own copy
 * @cut:	the stack may go on past the window
 * @jumped:	the latest step may have led to another stack
 * @sure_frames: how many frames come from the sample alone
 */
struct walk {
	struct unwinder *unwinder;
	const struct thread_state *state;
	struct chain *chain;
	struct cursor cursor;
	struct site *site;
	uint64_t site_pc;
	const struct site *stepped, *callee;
	uint64_t witnesses[WITNESSES];
	bool cut, jumped;
	unsigned int sure_frames;
};

struct unwinder *unwinder_new(struct profile *names)
{
	struct unwinder *unwinder = g_new(struct unwinder, 1);

	*unwinder = (struct unwinder){ .names = names,
				       .sites = sites_new(),
				       .live = g_byte_array_new() };
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	g_hash_table_unref(unwinder->sites);
	g_byte_array_unref(unwinder->live);
	g_free(unwinder);
}

/* Direct recursion is kept two deep, which is enough to show it. */
static void push(struct walk *walk, uint64_t frame)
{
	GArray *frames = walk->chain->frames;
	const uint64_t *all = (const uint64_t *)frames->data;

	if (frames->len < 2 || all[frames->len - 1] != frame || all[frames->len - 2] != frame)
		g_array_append_val(frames, frame);
}

static uint32_t method_function(struct walk *walk, const struct runtime_method *method)
{
	GHashTable *methods = walk->cursor.space->methods;
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(methods, method));
	struct profile *names = walk->unwinder->names;

	if (id)
		return id - 1;
	id = profile_function(names, profile_module(names, method->module, ""), method->name,
			      method->signature, 0);
	names->functions[id].file = profile_string(names, method->file);
	names->functions[id].line = method->line;
	g_hash_table_insert(methods, (void *)method, GUINT_TO_POINTER(id + 1));
	return id;
}

static enum runtime_step step_managed(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	struct registers *registers = &cursor->registers;
	struct runtime_frame frame = {
		.pc = registers->pc,
		.sp = registers->value[REGISTER_SP],
		.fp = register_known(registers, REGISTER_FP) ? registers->value[REGISTER_FP] : 0,
		.interrupted = cursor->interrupted,
		.registers = cursor->interrupted && registers->known == ALL_REGISTERS
				     ? registers->value
				     : NULL,
	};
	struct runtime_methods methods;
	enum runtime_step result;

	result = runtime_walker_step(cursor->space->walker, &frame, &cursor->stack, &methods);
	for (unsigned int i = 0; result != RUNTIME_NOT_MINE && i < methods.count; i++)
		push(walk, method_function(walk, methods.at[i]));
	if (result == RUNTIME_STEPPED) {
		registers->pc = frame.pc;
		registers->value[REGISTER_SP] = frame.sp;
		register_set(registers, REGISTER_FP, frame.fp);
		cursor->slot = frame.sp - sizeof(uint64_t);
		cursor->interrupted = frame.interrupted;
	}
	return result;
}

static enum cfi_result step_sigreturn(struct cursor *cursor)
{
	uint64_t at = cursor->registers.value[REGISTER_SP] + SIGNAL_CONTEXT_OFFSET +
		      offsetof(ucontext_t, uc_mcontext);
	uint64_t words[PERCALL_CONTEXT_WORDS];

	for (size_t i = 0; i < PERCALL_CONTEXT_WORDS; i++) {
		if (!stack_read(&cursor->stack, at + i * sizeof(*words), &words[i]))
			return CFI_FAILED;
	}
	registers_from_context(&cursor->registers, words);
	cursor->slot = 0;
	return CFI_STEPPED_SIGNAL;
}

static bool step_go(struct cursor *cursor, uint32_t frame_size)
{
	struct registers *registers = &cursor->registers;
	uint64_t sp = registers->value[REGISTER_SP];
	uint64_t slot = CALL_PUSHES_RETURN ? sp + frame_size : sp;

	if (!CALL_PUSHES_RETURN && !frame_size)
		registers->pc = registers->value[REGISTER_RETURN % NR_REGISTERS];
	else if (!stack_read(&cursor->stack, slot, &registers->pc))
		return false;
	registers->value[REGISTER_SP] = sp + frame_size + (CALL_PUSHES_RETURN ? sizeof(sp) : 0);
	cursor->slot = slot;
	return true;
}

static bool step_off_stack(struct walk *walk)
{
	struct registers *registers = &walk->cursor.registers;

	/* If the step fails, the stack to read next is the one that the frame pointer is on. */
	registers->value[REGISTER_SP] = registers->value[REGISTER_FP];
	walk->jumped = true;
	return step_by_frame_pointer(&walk->cursor);
}

static enum cfi_result step_site(struct walk *walk, const struct site *site)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t bias = cursor->registers.pc - site->is_call - site->address;
	uint64_t start = site->symbol ? site->symbol->address + bias : 0;
	uint64_t size = site->symbol ? site->symbol->size : 0;

	switch (site->kind) {
	case SITE_TABLE:
		if (!register_known(&cursor->registers, REGISTER_FP) &&
		    cfi_uses_frame_pointer(site->rule))
			recover_frame_pointer(cursor, start, size);
		return cfi_step(site->rule, &cursor->stack, &cursor->registers, &cursor->slot);
	case SITE_GO:
		return step_go(cursor, site->frame_size) ? CFI_STEPPED : CFI_FAILED;
	case SITE_SIGRETURN:
		return step_sigreturn(cursor);
	case SITE_OTHER_STACK:
		return step_off_stack(walk) ? CFI_STEPPED : CFI_FAILED;
	case SITE_ROOT:
		return CFI_ROOT;
	default:
		return step_by_guess(cursor, start, size) ? CFI_STEPPED : CFI_FAILED;
	}
}

/* JITs also map memfds and other files without a name, but do not call them libraries. */
static bool may_be_generated(const struct mapping *mapping)
{
	return !mapping->inode || (g_str_has_suffix(mapping->path, "(deleted)") &&
				   !strstr(basename(mapping->path), ".so"));
}

static enum cfi_result step_generated(struct walk *walk, const struct mapping *mapping)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t address = cursor->registers.pc - !cursor->interrupted;
	const struct jit_code *code = jit_find(cursor->space->jit, address);
	struct profile *names = walk->unwinder->names;

	if (!code && !mapping)
		return CFI_FAILED;
	if (code || may_be_generated(mapping)) {
		push(walk, FRAME_GENERATED | address);
		walk->chain->generated = true;
	} else {
		push(walk, profile_function(names, profile_module(names, mapping->path, ""),
					    "[unreadable]", NULL, 0));
	}
	return step_by_guess(cursor, code ? code->start : 0, code ? code->size : 0) ? CFI_STEPPED
										    : CFI_FAILED;
}

static enum cfi_result step_native(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t pc = cursor->registers.pc;
	struct site *site = walk->site;

	if (!site || walk->site_pc != pc || site->is_call == cursor->interrupted) {
		const struct mapping *mapping =
			maps_find(&cursor->space->maps, pc - !cursor->interrupted);

		if (!mapping || !mapping->binary)
			return step_generated(walk, mapping);
		site = site_at(walk->unwinder->sites, walk->unwinder->names, mapping->binary,
			       pc - mapping->bias, !cursor->interrupted);
		walk->site = site;
		walk->site_pc = pc;
	}
	if (walk->chain->completed && walk->callee && !site_may_call(site, walk->callee))
		return CFI_FAILED;
	walk->stepped = site;
	for (uint32_t i = 0; i < site->count; i++)
		push(walk, site->functions[i]);
	return step_site(walk, site);
}

/* Pushes the functions at the cursor, and moves it to their caller. */
static enum cfi_result step(struct walk *walk)
{
	enum runtime_step managed = step_managed(walk);
	enum cfi_result result;

	walk->stepped = NULL;

	if (managed != RUNTIME_NOT_MINE)
		return managed == RUNTIME_STEPPED ? CFI_STEPPED : CFI_FAILED;
	result = step_native(walk);
	if (result != CFI_FAILED)
		walk->cursor.interrupted = result == CFI_STEPPED_SIGNAL;
	return result;
}

/* Whether the calls at the end of the sample's copy are still, or again, on the stack. */
static bool still_there(const struct walk *walk)
{
	const struct runtime_stack *copy = &walk->state->stack;
	uint64_t sp, pc;

	/*
	 * What a thread has returned from stays in memory, so see where it is, if that can be seen.
	 */
	if (task_blocked_at(walk->cursor.space->pid, walk->state->tid, &sp, &pc) &&
	    (sp > copy->base + copy->size ||
	     sp + (walk->jumped ? FIRST_READ_SIZE : UNWIND_BYTES_MAX) < copy->base))
		return false;
	for (size_t i = 0; i < WITNESSES; i++) {
		uint64_t then, now;

		if (stack_read(&walk->state->stack, walk->witnesses[i], &then) &&
		    (task_read(walk->cursor.space->pid, walk->witnesses[i], &now, sizeof(now)) !=
			     sizeof(now) ||
		     now != then))
			return false;
	}
	return true;
}

/*
 * Moves the window on to what the process holds now. Outer frames are slow to change, but in case
 * they have, each must be able to have called the one before.
 */
static bool read_further(struct walk *walk)
{
	const struct runtime_stack *copy = &walk->state->stack;
	struct runtime_stack *window = &walk->cursor.stack;
	uint64_t sp = walk->cursor.registers.value[REGISTER_SP];
	uint64_t into = sp - window->base;
	bool elsewhere = into > window->size;
	size_t size = elsewhere || !walk->chain->completed ? FIRST_READ_SIZE : window->size * 4;
	GByteArray *live = walk->unwinder->live;

	if (!walk->state->fresh || size > UNWIND_BYTES_MAX ||
	    !(walk->cut || (elsewhere && walk->jumped)))
		return false;

	g_byte_array_set_size(live, size);
	size = task_read(walk->cursor.space->pid, sp, live->data, size);
	if (!size || (!walk->chain->completed && !still_there(walk)))
		return false;
	if (sp - copy->base < copy->size)
		memcpy(live->data, copy->bytes + (sp - copy->base),
		       MIN(size, copy->size - (sp - copy->base)));

	/* A frame that fails even at the start of a window gets one larger window, and no more. */
	walk->cut = size == live->len && (elsewhere || into || !walk->chain->completed);
	walk->jumped = false;
	*window = (struct runtime_stack){ .base = sp, .size = size, .bytes = live->data };
	if (!walk->chain->completed)
		walk->sure_frames = walk->chain->frames->len;
	walk->chain->completed = true;
	return true;
}

static bool walk_to_root(struct walk *walk)
{
	struct registers *registers = &walk->cursor.registers;
	struct chain *chain = walk->chain;

	for (unsigned int depth = 0; depth < UNWIND_FRAMES_MAX; depth++) {
		uint64_t sp = registers->value[REGISTER_SP], pc = registers->pc;
		unsigned int length = chain->frames->len;
		enum cfi_result result = step(walk);

		if (!depth && walk->stepped) {
			chain->leaf = walk->stepped->functions[walk->stepped->count - 1];
			chain->leaf_address = walk->stepped->address;
		}
		if (result == CFI_ROOT)
			return true;
		if (result == CFI_FAILED) {
			if (!read_further(walk))
				return false;
			g_array_set_size(chain->frames, length);
			continue;
		}

		registers->pc &= CODE_ADDRESS_MASK;
		walk->jumped = result == CFI_STEPPED_SIGNAL;
		walk->callee = walk->stepped;
		walk->witnesses[depth % WITNESSES] = walk->cursor.slot;
		if (registers->value[REGISTER_SP] == sp && registers->pc == pc)
			return false;
		/* Fiber libraries end their stacks with a null return address. */
		if (!registers->pc)
			return walk->stepped && walk->stepped->kind == SITE_TABLE &&
			       !chain->completed && !chain->generated;
	}
	return false;
}

void unwind(struct unwinder *unwinder, struct space *space, const struct thread_state *state,
	    struct chain *chain)
{
	struct walk walk = {
		.unwinder = unwinder,
		.state = state,
		.chain = chain,
		.cursor = { .space = space,
			    .stack = state->stack,
			    .registers = state->registers,
			    .interrupted = true },
		.cut = true,
	};

	*chain = (struct chain){ .frames = chain->frames, .leaf = PROFILE_NONE };
	chain->whole = walk_to_root(&walk);
	if (chain->completed && !chain->whole) {
		g_array_set_size(chain->frames, walk.sure_frames);
		chain->completed = false;
	}
}
