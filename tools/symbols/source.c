// SPDX-License-Identifier: MIT
/*
 * Source lines and inlined functions. libdw searches a whole unit for each address and needs
 * .debug_aranges, which clang omits, so units and their functions are indexed here on first use.
 */
#include <dwarf.h>

#include "tools/symbols/dwarf.h"
#include "tools/util/intern.h"

#define NONE UINT32_MAX
#define NESTING_MAX 256
#define ORIGINS_MAX 16

/* A range of addresses that belongs to a unit or a scope. Spans nest. */
struct span {
	uint64_t low, high;
	uint32_t item;
	uint32_t outer;
};

/* A function, or one inlined copy of it. */
struct scope {
	Dwarf_Die die;
	uint32_t parent; /* what it is inlined into */
};

/*
 * If it is split, @die is its skeleton and @split the rest. Lists of ranges in there count from the
 * start of @whole, if the unit's code is in one piece.
 */
struct unit {
	Dwarf_Die die, split;
	struct span whole;
	GArray *scopes, *spans;
};

struct source_index {
	Elf *elf;
	Dwarf *dwarf;
	GArray *units, *spans;
};

static bool add_spans(GArray *spans, Dwarf_Die *die, uint32_t item, const struct span *whole)
{
	struct span span = { .item = item };
	size_t before = spans->len;
	Dwarf_Addr base = 0;

	/* Linkers move the ranges of discarded code to address 0 or 1. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.low, &span.high)) > 0;) {
		if (!base && span.high <= whole->high - whole->low &&
		    dwarf_hasattr(die, DW_AT_ranges)) {
			span.low += whole->low;
			span.high += whole->low;
		}
		if (span.low > 1 && span.low < span.high)
			g_array_append_val(spans, span);
	}
	return spans->len > before;
}

static int outermost_first(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	if (left->low != right->low)
		return left->low < right->low ? -1 : 1;
	return (left->item > right->item) - (left->item < right->item);
}

/* The first of span @index and those around it that reaches past @address. */
static uint32_t reaching(const GArray *spans, uint32_t index, uint64_t address)
{
	while (index != NONE && g_array_index(spans, struct span, index).high <= address)
		index = g_array_index(spans, struct span, index).outer;
	return index;
}

static void nest_spans(GArray *spans)
{
	g_array_sort(spans, outermost_first);
	for (uint32_t i = 0; i < spans->len; i++) {
		struct span *span = &g_array_index(spans, struct span, i);

		span->outer = reaching(spans, i - 1, span->low);
	}
}

static uint32_t innermost_item(const GArray *spans, uint64_t address)
{
	uint32_t low = 0, high = spans->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (g_array_index(spans, struct span, middle).low <= address)
			low = middle + 1;
		else
			high = middle;
	}
	low = reaching(spans, low - 1, address);
	return low == NONE ? NONE : g_array_index(spans, struct span, low).item;
}

static void index_scopes(struct unit *unit, Dwarf_Die *outer, uint32_t parent, int depth)
{
	struct scope scope;

	if (depth > NESTING_MAX || dwarf_child(outer, &scope.die))
		return;
	do {
		int tag = dwarf_tag(&scope.die);
		uint32_t inner = parent;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
			scope.parent = tag == DW_TAG_subprogram ? NONE : parent;
			if (add_spans(unit->spans, &scope.die, unit->scopes->len, &unit->whole)) {
				inner = unit->scopes->len;
				g_array_append_val(unit->scopes, scope);
			}
		}
		index_scopes(unit, &scope.die, inner, depth + 1);
	} while (!dwarf_siblingof(&scope.die, &scope.die));
}

Dwarf *binary_dwarf(struct binary *binary)
{
	struct source_index *index = binary->source;

	if (index)
		return index->dwarf;
	index = binary->source = g_new0(struct source_index, 1);
	index->elf = binary->elf;
	index->dwarf = dwarf_open(binary, index->elf, binary->real_path);
	if (!index->dwarf) {
		index->elf = debug_file(binary);
		index->dwarf = dwarf_open(binary, index->elf, binary->debug_path);
	}
	return index->dwarf;
}

static void index_units(struct source_index *index)
{
	struct unit unit = {};
	Dwarf_CU *at = NULL;

	index->units = g_array_new(false, false, sizeof(struct unit));
	index->spans = g_array_new(false, false, sizeof(struct span));
	while (!dwarf_get_units(index->dwarf, at, &at, NULL, NULL, &unit.die, NULL)) {
		if (add_spans(index->spans, &unit.die, index->units->len, &unit.whole))
			g_array_append_val(index->units, unit);
	}
	nest_spans(index->spans);
}

/* The entry that has the unit's functions under it. */
static Dwarf_Die *root_of(struct binary *binary, struct unit *unit)
{
	if (!dwarf_split_unit(binary, binary->source->elf, &unit->die, &unit->split)) {
		unit->split = (Dwarf_Die){};
		return &unit->die;
	}
	if (dwarf_lowpc(&unit->die, &unit->whole.low) ||
	    dwarf_highpc(&unit->die, &unit->whole.high))
		unit->whole = (struct span){};
	return &unit->split;
}

static struct unit *unit_at(struct binary *binary, uint64_t address)
{
	struct unit *unit;
	uint32_t found;

	if (!binary_dwarf(binary))
		return NULL;
	if (!binary->source->units)
		index_units(binary->source);
	found = innermost_item(binary->source->spans, address);
	if (found == NONE)
		return NULL;
	unit = &g_array_index(binary->source->units, struct unit, found);
	if (!unit->scopes) {
		unit->scopes = g_array_new(false, false, sizeof(struct scope));
		unit->spans = g_array_new(false, false, sizeof(struct span));
		index_scopes(unit, root_of(binary, unit), NONE, 0);
		nest_spans(unit->spans);
	}
	return unit;
}

static struct scope *scope_of(struct unit *unit, uint32_t index)
{
	return index == NONE ? NULL : &g_array_index(unit->scopes, struct scope, index);
}

/* libdw looks for what DW_FORM_ref_sup4 refers to in the file itself, and not in the shared one. */
static Dwarf_Die *referred(Dwarf_Attribute *attribute, Dwarf_Die *die)
{
	Dwarf_Attribute same;

	if (!attribute || attribute->form != DW_FORM_ref_sup4)
		return dwarf_formref_die(attribute, die);
	same = *attribute;
	same.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&same, die);
}

/* The attribute of @die, or of the declaration or the inline function that it is an instance of. */
static Dwarf_Attribute *inherited(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attribute)
{
	Dwarf_Die origin;

	for (int i = 0; die && i < ORIGINS_MAX; i++) {
		if (dwarf_attr(die, name, attribute))
			return attribute;
		die = referred(dwarf_attr(die, DW_AT_abstract_origin, attribute)
				       ?: dwarf_attr(die, DW_AT_specification, attribute),
			       &origin);
	}
	return NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(inherited(die, name, &attribute));
}

static unsigned int number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(inherited(die, name, &attribute), &value) ? 0 : value;
}

static const char *full_path(struct unit *unit, const char *file)
{
	const char *folder = text_of(&unit->die, DW_AT_comp_dir);
	g_autofree char *path = NULL;

	if (!file || g_path_is_absolute(file) || !folder || !g_path_is_absolute(folder))
		return intern_string(file);
	path = g_canonicalize_filename(file, folder);
	return intern_string(path);
}

/* dwarf_decl_file() would take file 0 for "none", but DWARF 5 gives it to the main file. */
static const char *file_of(struct unit *unit, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die owner;

	if (dwarf_formudata(inherited(die, name, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu == unit->split.cu ? unit->die.cu : attribute.cu, &owner,
			  &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&owner, &files, NULL))
		return NULL;
	return full_path(unit, dwarf_filesrc(files, index, NULL, NULL));
}

static void line_at(struct unit *unit, uint64_t address, const char **file, unsigned int *line)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int number;

	if (row && !dwarf_lineno(row, &number)) {
		*file = full_path(unit, dwarf_linesrc(row, NULL, NULL));
		*line = number;
	}
}

/* The function that holds @address, not one that is inlined there; or NULL. */
static struct scope *function_at(struct unit *unit, uint64_t address)
{
	struct scope *scope = unit ? scope_of(unit, innermost_item(unit->spans, address)) : NULL;

	while (scope && scope->parent != NONE)
		scope = scope_of(unit, scope->parent);
	return scope;
}

void source_of_function(struct binary *binary, uint64_t address, const char **file,
			unsigned int *line)
{
	struct unit *unit = unit_at(binary, address);
	struct scope *scope = function_at(unit, address);

	if (scope && number_of(&scope->die, DW_AT_decl_line)) {
		*file = file_of(unit, &scope->die, DW_AT_decl_file);
		*line = number_of(&scope->die, DW_AT_decl_line);
	} else if (unit) {
		line_at(unit, address, file, line);
	}
}

static void name_frame(Dwarf_Die *die, struct source_frame *frame)
{
	const char *linkage =
		text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name);
	const char *name = text_of(die, DW_AT_name);

	frame->linkage = linkage ?: name ?: "[inlined]";

	/* In C, a linkage name is an assembler alias such as __GI_memcpy. */
	if (!name || is_mangled(frame->linkage))
		frame->function = symbol_demangle(frame->linkage);
	else
		frame->function.name = intern_string(name);
}

struct symbol_name source_name(struct binary *binary, uint64_t address)
{
	struct scope *scope = function_at(unit_at(binary, address), address);
	struct source_frame frame = {};

	if (scope && text_of(&scope->die, DW_AT_name))
		name_frame(&scope->die, &frame);
	return frame.function;
}

size_t binary_source_frames(struct binary *binary, uint64_t address,
			    struct source_frame frames[SOURCE_FRAMES_MAX])
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	struct unit *unit = unit_at(binary, address);
	struct source_frame *frame = frames;
	struct scope *scope = NULL;

	*frame = (struct source_frame){};
	if (unit) {
		line_at(unit, address, &frame->file, &frame->line);
		scope = scope_of(unit, innermost_item(unit->spans, address));
	}
	for (; scope && scope->parent != NONE; scope = scope_of(unit, scope->parent)) {
		name_frame(&scope->die, frame);
		frame->defined_in = file_of(unit, &scope->die, DW_AT_decl_file);
		frame->defined_at = number_of(&scope->die, DW_AT_decl_line);
		if (frame < frames + SOURCE_FRAMES_MAX - 1)
			frame++;
		*frame = (struct source_frame){ .file = file_of(unit, &scope->die, DW_AT_call_file),
						.line = number_of(&scope->die, DW_AT_call_line) };
	}
	if (symbol)
		frame->function = binary_symbol_name(binary, symbol);
	else
		frame->function.name = offset_name(binary, address);
	return frame - frames + 1;
}
