// SPDX-License-Identifier: MIT
/* Writes the trampolines: the instructions that have moved, in their order, and the probes. */
#include <percall/scope.h>

#include "tools/patch/assemble.h"
#include "tools/patch/code.h"

#define PROBE PATCH_ROW_PROBE

struct fixup {
	uint32_t field, insn;
};

struct import_stubs {
	uint32_t direct, wrapped, lost;
};

/* @labels and @doors are offsets in the area, by instruction. A door's probe comes before its
 * label. */
struct emitter {
	struct code *code;
	struct plan *plan;
	struct piece *head;
	uint32_t *labels, *doors;
	struct import_stubs *stubs;
	GArray *fixups;
};

static struct plan_import *import_at(const struct plan *plan, uint32_t index)
{
	return &g_array_index(plan->imports, struct plan_import, index);
}

/* Calls @probe with the file address of a function. */
static void emit_probe(struct plan *plan, uint32_t origin, enum patch_probe probe, uint64_t address)
{
	put_probe_begin(plan, origin);
	put_module_argument(plan, origin, 1, address);
	put_probe_end(plan, origin, probe);
}

static void emit_import_probe(struct plan *plan, uint32_t origin, enum patch_probe probe,
			      const struct plan_import *import)
{
	put_probe_begin(plan, origin);
	put_area_argument(plan, origin, 1, import->site);
	put_probe_end(plan, origin, probe);
}

/* Copies @insn from byte @from on. */
static void copy_rest(struct emitter *emitter, const struct insn *insn, unsigned int from)
{
	const uint8_t *bytes = insn_bytes(emitter->code, insn);
	unsigned int after = insn->field + sizeof(int32_t);

	if (!insn->field) {
		put(emitter->plan, bytes + from, insn->length - from);
		return;
	}
	put(emitter->plan, bytes + from, insn->field - from);
	put_module_distance(emitter->plan, insn_target(emitter->code, insn), insn->length - after);
	put(emitter->plan, bytes + after, insn->length - after);
}

enum indirect_operation {
	INDIRECT_JUMP = 4,
	INDIRECT_PUSH = 6
};

/* The displacement of an operand that has %rsp for its base. */
static int32_t stack_displacement(const uint8_t *modrm)
{
	int32_t displacement = 0;

	if (*modrm >> 6 == 1)
		displacement = modrm[2] - (modrm[2] & 0x80) * 2;
	else if (*modrm >> 6 == 2)
		memcpy(&displacement, modrm + 2, sizeof(displacement));
	return displacement;
}

/* Does something else with the operand of an indirect jump or call; a push, below the red zone. */
static void emit_indirect(struct emitter *emitter, const struct insn *insn,
			  enum indirect_operation operation)
{
	const uint8_t *bytes = insn_bytes(emitter->code, insn);
	const uint8_t *modrm = insn_modrm(emitter->code, insn);

	/* Only segment, address size and REX prefixes bear on the operand. */
	for (const uint8_t *prefix = bytes; prefix < modrm - 1; prefix++) {
		if (*prefix == 0x64 || *prefix == 0x65 || *prefix == 0x67 || *prefix >> 4 == 4)
			put(emitter->plan, prefix, 1);
	}
	if (operation == INDIRECT_PUSH && insn_reads_stack(emitter->code, insn)) {
		uint32_t displacement = (uint32_t)stack_displacement(modrm) + PATCH_RED_ZONE;

		PUT(emitter->plan, 0xff, 0x84 | operation << 3, modrm[1]);
		put(emitter->plan, &displacement, sizeof(displacement));
		return;
	}
	PUT(emitter->plan, 0xff, (*modrm & 0xc7) | operation << 3);
	copy_rest(emitter, insn, modrm + 1 - bytes);
}

/* Begins the call of a probe whose first argument is where @jump leads. */
static void emit_destination(struct emitter *emitter, const struct insn *jump)
{
	put_probe_begin(emitter->plan, jump->at);
	emit_indirect(emitter, jump, INDIRECT_PUSH);
	put_pushed(emitter->plan, jump->at, 1);
}

/* Lays down the struct patch_bounds of this function, and a jump over it. Returns where it is. */
static uint32_t emit_bounds(struct emitter *emitter)
{
	struct patch_bounds bounds = {};
	struct plan *plan = emitter->plan;
	uint32_t over, data;

	PUT(plan, 0xe9, 0, 0, 0, 0);
	over = here(plan) - sizeof(int32_t);
	put_alignment(plan);
	data = here(plan);
	for_each_piece(piece, emitter->code, emitter->head)
		bounds.count++;
	put(plan, &bounds, sizeof(bounds));
	for_each_piece(piece, emitter->code, emitter->head) {
		put_pointer(plan, RELOCATE_MODULE,
			    piece->symbol->address + (piece == emitter->head));
		put_pointer(plan, RELOCATE_MODULE, piece->symbol->address + piece->symbol->size);
	}
	set_distance(plan, over, here(plan));
	return data;
}

static void emit_jump_probe(struct emitter *emitter, const struct insn *jump)
{
	uint32_t bounds = jump->flags & INSN_MAY_STAY ? emit_bounds(emitter) : 0;

	emit_destination(emitter, jump);
	if (bounds)
		put_area_argument(emitter->plan, jump->at, 2, bounds);
	put_probe_end(emitter->plan, jump->at, bounds ? PATCH_JUMP_OR_STAY : PATCH_JUMP);
}

/* The word that leads to @import: its slot, or the address of its stub, which follows its site. */
static void put_way_to(struct plan *plan, const struct plan_import *import)
{
	if (import->stub)
		put_distance(plan, import->site + sizeof(struct percall_site));
	else
		put_module_distance(plan, import->slot, 0);
}

static void load_import(struct plan *plan, const struct plan_import *import)
{
	PUT(plan, 0x4c, 0x8b, 0x1d); /* mov word(%rip), %r11 */
	put_way_to(plan, import);
}

/*
 * If a signal finds a thread at a jump through a word of the area, libpercall takes %r11 for its
 * destination. The stubs that are reached that way overwrite %r11 themselves.
 */
static void jump_to_import(struct plan *plan, const struct plan_import *import)
{
	if (import->stub)
		load_import(plan, import);
	PUT(plan, 0xff, 0x25); /* jmp *word(%rip) */
	put_way_to(plan, import);
}

/*
 * The calling convention passes nothing in %r11 and lets any call lose it. The functions that have
 * another convention are hidden, and never come here.
 */
static void wrap_import(struct plan *plan, uint32_t origin, const struct plan_import *import)
{
	bool copies = import->habit != HABIT_PLAIN;

	if (copies)
		put_probe(plan, origin, PATCH_ARGUMENTS, 0);
	load_import(plan, import);
	put_jump_probe(plan, copies ? PATCH_WRAP_COPY : PATCH_WRAP);
	if (copies)
		jump_to_import(plan, import);
}

/*
 * Goes on to an import whose return will not be seen. A jump to the file's header, where no probe
 * is, ends the call with its time marked as an estimate.
 */
static void lose_import(struct plan *plan, uint32_t origin, const struct plan_import *import)
{
	emit_probe(plan, origin, PATCH_TAIL, plan->start);
	jump_to_import(plan, import);
}

static uint32_t emit_string(struct plan *plan, const char *text)
{
	uint32_t at = here(plan);

	put(plan, text, strlen(text) + 1);
	return at;
}

static void emit_site(struct plan *plan, struct plan_import *import)
{
	struct symbol_name name = symbol_demangle(import->linkage);
	uint32_t strings[] = { emit_string(plan, name.name),
			       emit_string(plan, name.signature ?: ""),
			       emit_string(plan, import->module) };
	const struct percall_site rest = {};

	put_alignment(plan);
	import->site = here(plan);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		put_pointer(plan, RELOCATE_AREA, strings[i]);
	put(plan, &rest.file, sizeof(rest) - offsetof(struct percall_site, file));
	if (import->stub)
		put_pointer(plan, RELOCATE_MODULE, import->stub);
}

static void emit_imports(struct emitter *emitter)
{
	struct plan *plan = emitter->plan;

	for (uint32_t i = 0; i < plan->imports->len; i++) {
		if (import_at(plan, i)->site)
			emit_site(plan, import_at(plan, i));
	}
	for (uint32_t i = 0; i < plan->imports->len; i++) {
		const struct plan_import *import = import_at(plan, i);

		if (!import->site)
			continue;
		emitter->stubs[i].direct = here(plan);
		emit_import_probe(plan, PLAN_NONE, PATCH_IMPORT, import);
		jump_to_import(plan, import);
		emitter->stubs[i].wrapped = here(plan);
		emit_import_probe(plan, PLAN_NONE, PATCH_IMPORT, import);
		wrap_import(plan, PLAN_NONE, import);
		if (import->habit != HABIT_SELF_AWARE && import->habit != HABIT_VARIADIC)
			continue;
		emitter->stubs[i].lost = here(plan);
		emit_import_probe(plan, PLAN_NONE, PATCH_IMPORT, import);
		lose_import(plan, PLAN_NONE, import);
	}
}

static uint32_t stub_of(const struct emitter *emitter, const struct insn *call)
{
	const struct import_stubs *stubs = &emitter->stubs[code_import(emitter->code, call)];

	if (!(call->flags & INSN_WRAPPED))
		return stubs->direct;
	return code_can_wrap(emitter->code, call) ? stubs->wrapped : stubs->lost;
}

static void emit_import_tail(struct emitter *emitter, const struct insn *insn)
{
	const struct plan_import *import =
		import_at(emitter->plan, code_import(emitter->code, insn));

	emit_import_probe(emitter->plan, insn->at, PATCH_TAIL_IMPORT, import);
	if (import->habit == HABIT_NO_RETURN)
		jump_to_import(emitter->plan, import);
	else if (code_can_wrap(emitter->code, insn))
		wrap_import(emitter->plan, insn->at, import);
	else
		lose_import(emitter->plan, insn->at, import);
}

/* The probe of an exit that is being taken, and the exit. */
static void emit_exit(struct emitter *emitter, const struct insn *insn)
{
	uint64_t target = insn_is_branch(insn) ? insn_target(emitter->code, insn) : 0;
	struct plan *plan = emitter->plan;

	put_row(plan, insn->at, PROBE);
	if (insn->flags & INSN_IMPORT) {
		emit_import_tail(emitter, insn);
		return;
	}
	if (insn->kind == INSN_RETURN ||
	    (insn_is_branch(insn) && code_leads_to_return(emitter->code, insn))) {
		put_jump_probe(plan, PATCH_EXIT);
	} else if (insn_is_branch(insn)) {
		emit_probe(plan, insn->at, PATCH_TAIL, target);
		PUT(plan, 0xe9);
		put_module_distance(plan, target, 0);
	} else {
		emit_jump_probe(emitter, insn);
		copy_rest(emitter, insn, 0);
	}
}

static void put_label(struct emitter *emitter, uint32_t insn)
{
	struct fixup fixup = { here(emitter->plan), insn };

	g_array_append_val(emitter->fixups, fixup);
	put_distance(emitter->plan, 0);
}

/* The low four bits of the opcode, which comes just before the distance. */
static uint8_t condition_of(const struct code *code, const struct insn *insn)
{
	return insn_bytes(code, insn)[insn->field - 1] & 0xf;
}

static bool is_listened_to(const struct insn *insn)
{
	return insn->kind == INSN_SYSCALL && insn->flags & INSN_WATCHED;
}

/* Whether the way to @insn from a trampoline lies within the area. */
static bool has_label(const struct insn *insn)
{
	return insn->flags & INSN_MOVED || is_listened_to(insn);
}

static void emit_branch(struct emitter *emitter, const struct insn *insn)
{
	const struct code *code = emitter->code;
	uint32_t to = code_destination(code, insn);

	if (insn->kind == INSN_JUMP)
		PUT(emitter->plan, 0xe9);
	else
		PUT(emitter->plan, 0x0f, 0x80 | condition_of(code, insn));
	if (to != PLAN_NONE && has_label(&code->insns[to]) &&
	    code_owner(code, code_piece_of(code, to)) == emitter->head)
		put_label(emitter, to);
	else
		put_module_distance(emitter->plan, insn_target(code, insn), 0);
}

static void emit_conditional_exit(struct emitter *emitter, const struct insn *insn)
{
	struct plan *plan = emitter->plan;
	uint32_t over;

	PUT(plan, 0x0f, 0x80 | (condition_of(emitter->code, insn) ^ 1), 0, 0, 0, 0);
	over = here(plan) - sizeof(int32_t);
	emit_exit(emitter, insn);
	set_distance(plan, over, here(plan));
}

/* The callee must see the real return address. */
static void emit_call(struct emitter *emitter, const struct insn *insn)
{
	struct plan *plan = emitter->plan;
	uint32_t field;

	PUT(plan, 0xff, 0x35, 0, 0, 0, 0); /* push field(%rip) */
	field = here(plan) - sizeof(int32_t);
	put_row(plan, insn->at, 1);
	if (insn->flags & INSN_SHOWN) {
		PUT(plan, 0xe9);
		put_distance(plan, stub_of(emitter, insn));
	} else if (insn->kind == INSN_CALL) {
		PUT(plan, 0xe9);
		put_module_distance(plan, insn_target(emitter->code, insn), 0);
	} else {
		emit_indirect(emitter, insn, INDIRECT_JUMP);
	}
	put_alignment(plan);
	set_distance(plan, field, here(plan));
	put_pointer(plan, RELOCATE_MODULE, insn_address(emitter->code, insn) + insn->length);
}

static void emit_watch(struct emitter *emitter, const struct insn *jump, uint32_t watched)
{
	emit_destination(emitter, jump);
	put_module_argument(emitter->plan, jump->at, 2,
			    insn_address(emitter->code, &emitter->code->insns[watched]));
	put_probe_end(emitter->plan, jump->at, PATCH_JUMP_TO_RET);
}

static void emit_watches(struct emitter *emitter, const struct insn *jump)
{
	for_each_piece(piece, emitter->code, emitter->head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			if (emitter->code->insns[i].kind == INSN_RETURN &&
			    emitter->code->insns[i].flags & INSN_WATCHED)
				emit_watch(emitter, jump, i);
		}
	}
	put_row(emitter->plan, jump->at, 0);
}

static bool door_has_code(const struct insn *insn)
{
	return insn->flags & (INSN_ENTRY | INSN_CALL_DOOR) || insn_ends_import(insn);
}

static void emit_door(struct emitter *emitter, const struct insn *insn)
{
	struct plan *plan = emitter->plan;

	if (insn->flags & INSN_CALL_DOOR) {
		put_row(plan, insn->at, PROBE + 1);
		PUT(plan, 0x48, 0x8d, 0x64, 0x24, 8); /* lea 8(%rsp), %rsp */
	}
	if (insn_ends_import(insn))
		put_probe(plan, insn->at, PATCH_RETURNED, 0);
	else if (insn->flags & INSN_ENTRY)
		emit_probe(plan, insn->at, PATCH_ENTER, emitter->head->symbol->address);
}

static void emit_way_on(struct emitter *emitter, const struct insn *insn)
{
	const struct insn *next = insn + 1;
	bool moved = has_label(next) && !(next->flags & INSN_FIRST);

	if (moved && !door_has_code(next))
		return;
	put_row(emitter->plan, next->flags & INSN_FIRST ? insn->at : next->at, PROBE);
	PUT(emitter->plan, 0xe9);
	if (moved)
		put_label(emitter, next - emitter->code->insns);
	else
		put_module_distance(emitter->plan, insn_address(emitter->code, insn) + insn->length,
				    0);
}

static void emit_moved(struct emitter *emitter, uint32_t index)
{
	const struct insn *insn = &emitter->code->insns[index];
	struct detour detour = { .at = insn->at };

	emitter->doors[index] = here(emitter->plan);
	emit_door(emitter, insn);
	emitter->labels[index] = detour.to = here(emitter->plan);
	if (!(insn->flags & INSN_DOOR))
		g_array_append_val(emitter->plan->detours, detour);

	put_row(emitter->plan, insn->at, insn->flags & INSN_DOOR ? 0 : PATCH_ROW_MOVED);
	if (insn->kind == INSN_JUMP_INDIRECT && !insn->field &&
	    emitter->head->flags & PIECE_WATCHES)
		emit_watches(emitter, insn);
	if (insn->flags & INSN_EXIT && insn->kind == INSN_BRANCH)
		emit_conditional_exit(emitter, insn);
	else if (insn->flags & INSN_EXIT)
		emit_exit(emitter, insn);
	else if (insn_is_branch(insn))
		emit_branch(emitter, insn);
	else if (insn_is_call(insn))
		emit_call(emitter, insn);
	else if (insn->kind != INSN_NOP)
		copy_rest(emitter, insn, 0);
	if (insn_goes_on(insn) && !insn_is_call(insn))
		emit_way_on(emitter, insn);
}

static void emit_piece(struct emitter *emitter, const struct piece *piece)
{
	emitter->head = code_owner(emitter->code, piece);
	for (uint32_t i = piece->first; i < piece->end; i++) {
		const struct insn *insn = &emitter->code->insns[i];

		if (insn->flags & INSN_MOVED) {
			emit_moved(emitter, i);
		} else if (insn->flags & INSN_AIMED && insn->flags & INSN_EXIT) {
			emitter->labels[i] = here(emitter->plan);
			emit_exit(emitter, insn);
		} else if (is_listened_to(insn)) {
			emitter->labels[i] = here(emitter->plan);
			put_syscall_probe(emitter->plan, insn->at, PATCH_BY_ANY);
		}
	}
}

static uint32_t destination_of(const struct emitter *emitter, const struct change *change)
{
	const struct insn *insn = &emitter->code->insns[change->insn];

	if (change->island != PLAN_NONE)
		return code_change(emitter->code, change->island)->edit.at;
	if (change->is_door)
		return emitter->doors[change->insn];
	if (insn->flags & INSN_EXIT)
		return emitter->labels[change->insn];
	if (insn_is_call(insn))
		return stub_of(emitter, insn);
	return emitter->labels[code_destination(emitter->code, insn)];
}

void code_emit(struct code *code)
{
	g_autofree uint32_t *labels = g_new0(uint32_t, code->nr_insns + 1);
	g_autofree uint32_t *doors = g_new0(uint32_t, code->nr_insns + 1);
	g_autofree struct import_stubs *stubs =
		g_new0(struct import_stubs, code->plan->imports->len);
	g_autoptr(GArray) fixups = g_array_new(false, false, sizeof(struct fixup));
	struct emitter emitter = { code, code->plan, NULL, labels, doors, stubs, fixups };

	emit_imports(&emitter);
	for (uint32_t i = 0; i < code->nr_pieces; i++)
		emit_piece(&emitter, &code->pieces[i]);
	for (unsigned int i = 0; i < fixups->len; i++) {
		const struct fixup *fixup = &g_array_index(fixups, struct fixup, i);

		set_distance(code->plan, fixup->field, labels[fixup->insn]);
	}
	for (uint32_t i = 0; i < code->changes->len; i++) {
		struct edit edit = code_change(code, i)->edit;

		edit.to = destination_of(&emitter, code_change(code, i));
		g_array_append_val(code->plan->edits, edit);
	}
}
