// SPDX-License-Identifier: MIT
/* Takes a binary through the stages of code.h, and fits the result to an address. */
#include "tools/patch/assemble.h"
#include "tools/patch/code.h"
#include "tools/util/limits.h"
#include "tools/util/message.h"

#define MAX_TEXT_BYTES (1U << 30)

static GArray *array_of(size_t size)
{
	return g_array_new(false, false, size);
}

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static bool load_text(struct plan *plan)
{
	Elf *elf = binary_elf(plan->binary);
	uint64_t text_end = 0;
	GElf_Phdr segment;

	plan->start = plan->base = UINT64_MAX;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		plan->start = MIN(plan->start, segment.p_vaddr);
		plan->end = MAX(plan->end, segment.p_vaddr + segment.p_memsz);
		if (!is_code(&segment))
			continue;
		if (!binary_bytes(plan->binary, segment.p_vaddr, segment.p_filesz) ||
		    segment.p_vaddr + segment.p_filesz < segment.p_vaddr)
			return false;
		plan->base = MIN(plan->base, segment.p_vaddr / PATCH_PAGE * PATCH_PAGE);
		text_end = MAX(text_end, segment.p_vaddr + segment.p_filesz);
	}
	if (text_end <= plan->base || text_end - plan->base > MAX_TEXT_BYTES)
		return false;
	plan->size = text_end - plan->base;
	plan->text = g_malloc0(plan->size + EDIT_MAX_BYTES);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (is_code(&segment))
			memcpy(plan->text + (segment.p_vaddr - plan->base),
			       binary_bytes(plan->binary, segment.p_vaddr, segment.p_filesz),
			       segment.p_filesz);
	}
	return true;
}

struct plan *plan_new(struct binary *binary)
{
	struct plan *plan = g_new0(struct plan, 1);

	plan->binary = binary;
	plan->functions = array_of(sizeof(struct plan_function));
	plan->spans = array_of(sizeof(struct span));
	plan->edits = array_of(sizeof(struct edit));
	plan->links = array_of(sizeof(uint32_t));
	plan->imports = array_of(sizeof(struct plan_import));
	plan->gaps = array_of(sizeof(struct plan_gap));
	plan->detours = array_of(sizeof(struct detour));
	plan->islands = array_of(sizeof(struct detour));
	plan->area = array_of(1);
	plan->relocations = array_of(sizeof(struct relocation));
	plan->rows = array_of(sizeof(struct patch_row));
	g_array_set_size(plan->area, PATCH_CODE_START);
	put_row(plan, PLAN_NONE, PATCH_ROW_PROBE);
	if (load_text(plan))
		return plan;
	plan_free(plan);
	return NULL;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	g_free(plan->text);
	g_free(plan->edited);
	g_array_unref(plan->functions);
	g_array_unref(plan->spans);
	g_array_unref(plan->edits);
	g_array_unref(plan->links);
	g_array_unref(plan->imports);
	g_array_unref(plan->gaps);
	g_array_unref(plan->detours);
	g_array_unref(plan->islands);
	g_array_unref(plan->area);
	g_array_unref(plan->relocations);
	g_array_unref(plan->rows);
	g_free(plan);
}

static int by_place(const void *a, const void *b)
{
	const struct detour *left = a, *right = b;

	return (left->at > right->at) - (left->at < right->at);
}

void plan_finish(struct plan *plan)
{
	put_alignment(plan);
	plan->edited = g_malloc0(plan->size / 8 + EDIT_MAX_BYTES);
	for (unsigned int i = 0; i < plan->edits->len; i++) {
		const struct edit *edit = &g_array_index(plan->edits, struct edit, i);
		struct detour island = { edit->at, edit->to };

		for (uint32_t at = edit->at; at < edit->at + edit->length; at++)
			plan->edited[at / 8] |= 1 << at % 8;
		if (edit->kind == EDIT_ISLAND)
			g_array_append_val(plan->islands, island);
	}
	g_array_sort(plan->islands, by_place);
	for (uint32_t at = PATCH_CODE_START; at < here(plan); at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, plan->area->data + at, sizeof(word));
		plan->identity =
			(plan->identity ^ word) * 0x9e3779b97f4a7c15 + (plan->identity >> 29);
	}
}

static uint32_t tail_of(const struct code *code, const struct insn *insn)
{
	const struct piece *piece;

	if (!(insn->flags & INSN_EXIT) || !insn_is_branch(insn))
		return PLAN_NONE;
	piece = code_piece_at(code, insn_target(code, insn));
	return piece ? piece->function : PLAN_NONE;
}

static uint32_t shown_import(const struct code *code, const struct insn *insn)
{
	if (!(insn->flags & INSN_IMPORT) || !(insn->flags & (INSN_SHOWN | INSN_EXIT)))
		return PLAN_NONE;
	return code_import(code, insn);
}

static struct slice list_links(struct code *code, struct piece *head,
			       uint32_t (*link_of)(const struct code *, const struct insn *))
{
	GArray *links = code->plan->links;
	uint32_t first = links->len;

	for_each_piece(piece, code, head) {
		for (uint32_t i = piece->first; i < piece->padding; i++) {
			uint32_t link = code->insns[i].flags & (INSN_EXIT | INSN_SHOWN)
						? link_of(code, &code->insns[i])
						: PLAN_NONE;

			if (link != PLAN_NONE)
				g_array_append_val(links, link);
		}
	}
	return (struct slice){ first, links->len - first };
}

/* A call that has moved is still made for real if a call door leads straight to it. */
static bool fakes_call(const struct insn *insn)
{
	if (!(insn->flags & INSN_MOVED) || !insn_is_call(insn))
		return false;
	while (!(insn->flags & (INSN_DOOR | INSN_FIRST)) && insn->branches == PLAN_NONE &&
	       insn[-1].flags & INSN_MOVED)
		insn--;
	return !(insn->flags & INSN_CALL_DOOR);
}

static void describe_function(struct code *code, struct piece *head)
{
	struct plan *plan = code->plan;
	struct plan_function *function = plan_function(plan, head->function);

	function->spans.first = plan->spans->len;
	for_each_piece(piece, code, head) {
		struct span span = { .start = code->insns[piece->first].at };

		span.end = span.start + piece->symbol->size;
		g_array_append_val(plan->spans, span);
		function->spans.count++;
		for (uint32_t i = piece->first; i < piece->padding; i++)
			function->fakes_call |= fakes_call(&code->insns[i]);
	}
	function->tails = list_links(code, head, tail_of);
	function->imports = list_links(code, head, shown_import);

	/* Any value will do until the site is written. */
	for (uint32_t i = 0; i < function->imports.count; i++)
		g_array_index(plan->imports, struct plan_import,
			      plan_link(plan, function->imports, i))
			.site = 1;
}

static void work_through(struct code *code, GHashTable *providers)
{
	code_decode(code);
	code_find_imports(code, providers);
	code_find_thunks(code);
	code_pin_pointers(code);
	code_pin_landing_pads(code);
	code_join_pieces(code);
	code_pin_tables(code);
	code_follow_jumps(code);
	code_find_return_tricks(code);
	code_pin_unknown(code);
	code_find_exits(code);

	code->door_of = g_new(uint32_t, code->nr_insns);
	code->aim_of = g_new(uint32_t, code->nr_insns);
	code_lay_out(code);
	g_free(code->door_of);
	g_free(code->aim_of);

	for (struct piece *head = code->pieces; head < code->pieces + code->nr_pieces; head++) {
		if (head->function != PLAN_NONE &&
		    !plan_function(code->plan, head->function)->refusal)
			describe_function(code, head);
	}
	code_find_gaps(code);
	code_emit(code);
}

/* Addresses that planning takes for each byte of code, with a margin for what follows it. */
#define PLANNING_FACTOR 28

/* With no @providers, functions get no probes. Frees @plan if it fails. */
static struct plan *fill_plan(struct plan *plan, GHashTable *providers, GError **error)
{
	struct binary *binary = plan->binary;
	struct code code = { .plan = plan, .binary = binary, .probes = providers };
	g_autofree char *limits = limits_denying((plan->size + 1UL) * PLANNING_FACTOR);
	GElf_Ehdr header;

	if (limits) {
		fail(error, "percall has too little memory for it under '%s'; raise that", limits);
		plan_free(plan);
		return NULL;
	}
	code.fixed_address = gelf_getehdr(binary_elf(binary), &header) && header.e_type == ET_EXEC;
	code.references = array_of(sizeof(struct reference));
	code.changes = array_of(sizeof(struct change));
	code.import_at = g_hash_table_new(NULL, NULL);
	code.cfi = dwarf_getcfi_elf(binary_elf(binary));
	work_through(&code, providers);

	dwarf_cfi_end(code.cfi);
	g_hash_table_unref(code.import_at);
	g_array_unref(code.changes);
	g_array_unref(code.references);
	code_forget(&code);
	if (here(code.plan) >= PATCH_MAX_CODE) {
		fail(error, "its trampolines would take more than %u MiB", PATCH_MAX_CODE >> 20);
		plan_free(code.plan);
		return NULL;
	}
	plan_finish(code.plan);
	return code.plan;
}

struct plan *plan_make(struct binary *binary, GHashTable *providers, GError **error)
{
	struct plan *plan = plan_new(binary);

	if (plan)
		return fill_plan(plan, providers, error);
	fail(error, "it has no code, or more than 1 GiB");
	return NULL;
}

struct plan *plan_syscall_hooks(struct binary *binary)
{
	struct plan *plan = plan_new(binary);

	if (plan && plan_may_have_syscalls(plan))
		plan = fill_plan(plan, NULL, NULL);
	if (plan && (plan->functions->len || plan->unheard))
		return plan;
	plan_free(plan);
	return NULL;
}

uint32_t plan_find_function(const struct plan *plan, uint64_t address)
{
	uint32_t low = 0, high = plan->functions->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct symbol *symbol = plan_function(plan, middle)->symbol;
		uint64_t start = symbol ? symbol->address : UINT64_MAX;

		if (symbol && start == address)
			return middle;
		if (start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return PLAN_NONE;
}

static bool relocate(uint8_t *field, enum relocation_kind kind, uint64_t address, int64_t to_base,
		     uint64_t bias)
{
	uint64_t pointer;
	int32_t distance;

	if (kind == RELOCATE_DISTANCE) {
		memcpy(&distance, field, sizeof(distance));
		if (__builtin_add_overflow(distance, to_base, &distance))
			return false;
		memcpy(field, &distance, sizeof(distance));
		return true;
	}
	memcpy(&pointer, field, sizeof(pointer));
	pointer += kind == RELOCATE_AREA ? address : bias;
	memcpy(field, &pointer, sizeof(pointer));
	return true;
}

GBytes *plan_area(const struct plan *plan, uint64_t address, int64_t distance)
{
	size_t code_size = here(plan) - PATCH_CODE_START;
	size_t size = code_size + plan->rows->len * sizeof(struct patch_row);
	g_autofree uint8_t *bytes = g_malloc(size);
	struct patch_row *rows = (struct patch_row *)(bytes + code_size);
	int64_t to_base = plan->base - distance;

	if (to_base - here(plan) < INT32_MIN || to_base + plan->size > INT32_MAX)
		return NULL;
	memcpy(bytes, plan->area->data + PATCH_CODE_START, code_size);
	for (unsigned int i = 0; i < plan->relocations->len; i++) {
		const struct relocation *entry =
			&g_array_index(plan->relocations, struct relocation, i);

		if (!relocate(bytes + entry->at - PATCH_CODE_START, entry->kind, address, to_base,
			      address - distance))
			return NULL;
	}
	for (unsigned int i = 0; i < plan->rows->len; i++) {
		rows[i] = g_array_index(plan->rows, struct patch_row, i);
		if (rows[i].origin)
			rows[i].origin += to_base - 1;
	}
	return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

void plan_edit_bytes(const struct plan *plan, const struct edit *edit, int64_t distance,
		     uint8_t bytes[EDIT_MAX_BYTES])
{
	uint32_t end = edit->at + edit->length;
	int32_t far = distance + edit->to - (plan->base + end);

	if (edit->kind == EDIT_SHORT || edit->kind == EDIT_REL8) {
		bytes[0] = 0xeb;
		bytes[edit->length - 1] = edit->to - end;
		return;
	}
	/* A CS prefix means nothing in 64-bit code, and keeps a call door one instruction. */
	memset(bytes, 0x2e, edit->length);
	if (edit->kind != EDIT_REL32)
		bytes[edit->length - 5] = edit->kind == EDIT_CALL ? 0xe8 : 0xe9;
	memcpy(bytes + edit->length - sizeof(far), &far, sizeof(far));
}
