// SPDX-License-Identifier: MIT
/*
 * From one of HotSpot's x86-64 frames to its caller. A frame that is making a call has a known
 * shape. One that was interrupted may be half built, and a stub may have no shape at all: there,
 * candidates for the caller are tried in order, and one is believed only if the walk goes on from
 * it.
 */
#include "tools/runtime/emulate.h"
#include "tools/runtime/hotspot.h"
#include "tools/runtime/methods.h"

#include <time.h>

/* Below the frame pointer of an interpreted frame. */
#define SENDER_SP_SLOT 8
#define METHOD_SLOT 24

#define RETRY_START_NS 4000000
/* More than there are before a prologue's first push, or in an epilogue. */
#define NMETHOD_STEPS 12
#define INTERPRETER_STEPS 2 /* between leaving a frame and jumping to its caller */
#define MAX_PUSHED_WORDS 2  /* for a moment, by compiled code */
#define STUB_STEPS 96
#define STUB_SCAN_WORDS 24
#define MAX_ADAPTER_BYTES 2048 /* 255 arguments */
#define LOOKAHEAD_FRAMES 3

struct walk {
	struct hotspot *vm;
	const struct runtime_stack *stack;
	const struct runtime_frame *frame;
	struct runtime_frame caller;
};

static const struct runtime_method *interpreted_method(const struct walk *walk, uint64_t fp)
{
	uint64_t address;

	return stack_read(walk->stack, fp - METHOD_SLOT, &address)
		       ? hotspot_method(walk->vm, address)
		       : NULL;
}

/* The caller of a frame that is fully built. An adapter may have lowered the stack in between. */
static bool built_caller(const struct walk *walk, const struct blob *blob,
			 const struct runtime_frame *frame, struct runtime_frame *caller)
{
	if (blob->kind == BLOB_INTERPRETER)
		return frame->fp >= frame->sp && caller_by_link(walk->stack, frame->fp, caller) &&
		       stack_read(walk->stack, frame->fp - SENDER_SP_SLOT, &caller->sp) &&
		       caller->sp > frame->sp;
	return blob->frame_bytes >= 16 &&
	       caller_by_link(walk->stack, frame->sp + blob->frame_bytes - 16, caller);
}

static bool is_deopt_handler(const struct blob *blob, uint64_t pc)
{
	return pc == blob->deopt_handler || pc == blob->deopt_mh_handler;
}

/* Whether walk->caller is a frame that made a call, and leads to more of the same. */
static bool believable(const struct walk *walk)
{
	struct runtime_frame frame = walk->caller, next;
	struct hotspot *vm = walk->vm;

	if (frame.sp < walk->frame->sp)
		return false;
	for (int i = 0; i < LOOKAHEAD_FRAMES && frame.pc != vm->call_stub_return; i++) {
		const struct blob *blob =
			hotspot_heap(vm, frame.pc) ? hotspot_blob(vm, frame.pc) : NULL;

		if (!blob)
			return false;
		/* The interpreter pushes its return addresses by hand. */
		if (blob->kind == BLOB_INTERPRETER) {
			if (!interpreted_method(walk, frame.fp))
				return false;
		} else if (!i && !is_deopt_handler(blob, frame.pc) &&
			   !follows_call(&vm->remote, frame.pc)) {
			return false;
		}
		if (blob->kind == BLOB_STUB)
			return true;
		if (!built_caller(walk, blob, &frame, &next))
			return i > 0 &&
			       frame.sp + MAX_ADAPTER_BYTES > walk->stack->base + walk->stack->size;
		frame = next;
	}
	return true;
}

static bool try_frame(struct walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
	walk->caller = (struct runtime_frame){ .pc = pc, .sp = sp, .fp = fp };
	return believable(walk);
}

static bool try_slot(struct walk *walk, uint64_t slot)
{
	return caller_at(walk->stack, slot, walk->frame->fp, &walk->caller) && believable(walk);
}

static bool try_link(struct walk *walk, uint64_t link)
{
	return caller_by_link(walk->stack, link, &walk->caller) && believable(walk);
}

/*
 * On the way into the interpreter %r13 holds the caller's stack pointer, while the return address
 * moves between the top of the stack and %rax to make room for arguments and locals.
 */
static bool try_interpreter_call(struct walk *walk, uint64_t top)
{
	const struct runtime_frame *frame = walk->frame;
	uint64_t pc, sp;

	if (!frame->registers)
		return false;
	sp = frame->registers[X86_R13];
	if (sp - frame->sp > 8 * UINT16_MAX)
		return false;
	return (stack_read(walk->stack, top, &pc) && try_frame(walk, pc, sp, frame->fp)) ||
	       try_frame(walk, frame->registers[X86_AX], sp, frame->fp);
}

static bool try_machine(struct walk *walk, const struct machine *machine, enum emulation_end end)
{
	walk->caller = machine_frame(machine);
	if (end == EMULATION_RETURNED && believable(walk))
		return true;
	/* A jump through a register may as well be a tail call. */
	return (end == EMULATION_RETURNED || end == EMULATION_LEFT || end == EMULATION_JUMPED) &&
	       machine_caller_on_top(machine, &walk->caller) && believable(walk);
}

/* For a machine that stands where @blob's frame is built. */
static bool try_built(struct walk *walk, const struct machine *machine, const struct blob *blob)
{
	uint64_t sp = machine->registers[X86_SP] + blob->frame_bytes, pc, fp;

	return blob->frame_bytes && machine_load(machine, sp - 8, &pc) &&
	       machine_load(machine, sp - 16, &fp) && try_frame(walk, pc, sp, fp);
}

/* Some stubs are called from C: those that enter Java, flush caches or ask about the CPU. */
static bool is_native_caller(const struct walk *walk)
{
	return !hotspot_heap(walk->vm, walk->caller.pc) &&
	       follows_call(&walk->vm->remote, walk->caller.pc);
}

static bool step_stub(struct walk *walk, const struct blob *blob)
{
	const struct runtime_frame *frame = walk->frame;
	bool is_adapter = blob->method && strstr(blob->method->name, "adapter");
	enum emulation_end end;
	struct machine machine;

	if (frame->pc == walk->vm->call_stub_return)
		return caller_by_link(walk->stack, frame->fp, &walk->caller);
	machine_init(&machine, frame, walk->stack);
	if (!frame->interrupted && try_built(walk, &machine, blob))
		return true;
	end = machine_run(&machine, &walk->vm->remote, blob->code, blob->end, STUB_STEPS);
	/* An adapter ends with the caller's stack pointer in %r13, but may call the VM first. */
	if (is_adapter && end == EMULATION_JUMPED &&
	    machine_caller_on_top(&machine, &walk->caller) &&
	    try_frame(walk, walk->caller.pc, machine.registers[X86_R13], walk->caller.fp))
		return true;
	if (is_adapter && (try_slot(walk, frame->sp) || try_interpreter_call(walk, frame->sp)))
		return true;
	if (try_machine(walk, &machine, end) || try_built(walk, &machine, blob))
		return true;
	walk->caller = machine_frame(&machine);
	if (end == EMULATION_RETURNED && is_native_caller(walk))
		return true;

	/* A frame pointer beyond the first return address would be some caller's. */
	for (uint64_t slot = frame->sp; slot < frame->sp + 8 * STUB_SCAN_WORDS; slot += 8) {
		if (slot == frame->fp && caller_by_link(walk->stack, slot, &walk->caller) &&
		    (believable(walk) || is_native_caller(walk)))
			return true;
		if (frame->fp - frame->sp >= 8 * STUB_SCAN_WORDS && try_slot(walk, slot))
			return true;
	}
	return !frame->interrupted && try_link(walk, frame->fp);
}

static bool step_nmethod(struct walk *walk, struct blob *blob, struct runtime_methods *methods)
{
	const struct runtime_frame *frame = walk->frame;
	struct machine machine;
	uint64_t pc = frame->pc, top;

	if (!frame->interrupted) {
		if (is_deopt_handler(blob, pc))
			stack_read(walk->stack, frame->sp + blob->original_pc_offset, &pc);
		hotspot_scopes(walk->vm, blob, pc - 1, methods);
		return built_caller(walk, blob, frame, &walk->caller) &&
		       hotspot_heap(walk->vm, walk->caller.pc);
	}

	/* A call of an interpreted method goes through a stub at the end of the caller's code. */
	if (pc >= blob->stubs && stack_read(walk->stack, frame->sp, &top) && top > blob->code &&
	    top <= blob->stubs && try_slot(walk, frame->sp))
		return true;

	hotspot_scopes(walk->vm, blob, pc, methods);
	machine_init(&machine, frame, walk->stack);
	switch (machine_run(&machine, &walk->vm->remote, blob->code, blob->end, NMETHOD_STEPS)) {
	case EMULATION_RETURNED:
		if (try_machine(walk, &machine, EMULATION_RETURNED))
			return true;
		break;
	case EMULATION_LEFT:
		if (machine.pc < blob->stubs && try_machine(walk, &machine, EMULATION_LEFT))
			return true;
		/* fall through */
	default:
		if (try_built(walk, &machine, blob))
			return true;
	}
	machine_init(&machine, frame, walk->stack);
	for (int pushed = 0; pushed <= MAX_PUSHED_WORDS; pushed++, machine.registers[X86_SP] += 8)
		if (try_built(walk, &machine, blob))
			return true;
	return try_slot(walk, frame->sp);
}

/* Between a call and the moment when the new frame says which method it is for. */
static bool step_method_entry(struct walk *walk, const struct method_entry *entry)
{
	const struct runtime_frame *frame = walk->frame;
	uint64_t pc;

	if (frame->pc < entry->link_pushed)
		return try_interpreter_call(walk, frame->sp);
	if (frame->pc == entry->link_pushed)
		return try_interpreter_call(walk, frame->sp + 8);
	if (frame->sp == frame->fp)
		return frame->registers && caller_by_link(walk->stack, frame->fp, &walk->caller) &&
		       try_frame(walk, walk->caller.pc, frame->registers[X86_R13], walk->caller.fp);
	return stack_read(walk->stack, frame->fp - SENDER_SP_SLOT, &pc) &&
	       caller_by_link(walk->stack, frame->fp, &walk->caller) &&
	       try_frame(walk, walk->caller.pc, pc, walk->caller.fp);
}

static bool step_interpreter(struct walk *walk, const struct blob *blob,
			     struct runtime_methods *methods)
{
	const struct runtime_frame *frame = walk->frame;

	if (frame->interrupted) {
		const struct method_entry *entry = hotspot_entry(walk->vm, frame->pc);
		struct machine machine;

		if (entry && frame->pc < entry->method_pushed) {
			if (frame->registers)
				methods_add(methods,
					    hotspot_method(walk->vm, frame->registers[X86_BX]));
			return step_method_entry(walk, entry);
		}
		/* Past the "leave" of a return, the frame pointer is already the caller's. */
		machine_init(&machine, frame, walk->stack);
		if (machine_run(&machine, &walk->vm->remote, blob->code, blob->end,
				INTERPRETER_STEPS) == EMULATION_RETURNED &&
		    machine.registers[X86_BP] == frame->fp) {
			walk->caller = machine_frame(&machine);
			if (hotspot_blob(walk->vm, machine.pc) != blob && believable(walk))
				return true;
		}
	}
	methods_add(methods, interpreted_method(walk, frame->fp));
	return methods->count && built_caller(walk, blob, frame, &walk->caller) &&
	       hotspot_heap(walk->vm, walk->caller.pc);
}

static int64_t coarse_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

enum runtime_step hotspot_step(struct hotspot *vm, struct runtime_frame *frame,
			       const struct runtime_stack *stack, struct runtime_methods *methods)
{
	struct walk walk = { .vm = vm, .stack = stack, .frame = frame };
	struct blob *blob;
	bool found;

	if (!vm->ready && !vm->refusal && coarse_ns() - vm->tried_ns >= RETRY_START_NS) {
		hotspot_read_layout(vm);
		vm->tried_ns = coarse_ns();
	}
	if (vm->ready && !vm->sampled)
		hotspot_start_sampling(vm);
	if (!hotspot_heap(vm, frame->pc))
		return RUNTIME_NOT_MINE;

	vm->now_ns = coarse_ns();
	methods->count = 0;
	blob = hotspot_blob(vm, frame->pc);
	if (!blob)
		return RUNTIME_LOST;
	if (blob->kind == BLOB_INTERPRETER) {
		found = step_interpreter(&walk, blob, methods);
	} else if (blob->kind == BLOB_NMETHOD && blob->frame_bytes) {
		found = step_nmethod(&walk, blob, methods) && blob->method;
	} else {
		/* A stub is shown for its own time, but not between a caller and its callee. */
		if (frame->interrupted)
			methods_add(methods, hotspot_routine(vm, frame->pc) ?: blob->method);
		found = step_stub(&walk, blob);
	}
	if (!found)
		return RUNTIME_LOST;
	*frame = walk.caller;
	return RUNTIME_STEPPED;
}

struct hotspot *hotspot_new(const struct remote *libjvm, GHashTable *method_table)
{
	struct hotspot *vm = g_new0(struct hotspot, 1);

	vm->remote = *libjvm;
	vm->method_table = method_table;
	vm->methods = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	vm->blobs = g_hash_table_new_full(NULL, NULL, NULL, hotspot_blob_free);
	vm->segments = g_hash_table_new(NULL, NULL);
	vm->scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	vm->routines = g_array_new(FALSE, FALSE, sizeof(struct routine));
	vm->routine_list = remote_symbol(libjvm, "_ZN12StubCodeDesc5_listE");
	vm->entries = g_array_new(FALSE, FALSE, sizeof(struct method_entry));
	return vm;
}

void hotspot_free(struct hotspot *vm)
{
	keeper_clear_flag(&vm->keeper);
	g_hash_table_unref(vm->methods);
	g_hash_table_unref(vm->blobs);
	g_hash_table_unref(vm->segments);
	g_hash_table_unref(vm->scopes);
	g_array_unref(vm->routines);
	g_array_unref(vm->entries);
	g_free(vm->refusal);
	g_free(vm);
}
