// SPDX-License-Identifier: MIT
#include "tools/patch/choice.h"

#include "tools/profile/profile.h"
#include "tools/util/filter.h"

static const struct plan_import *import_at(const struct plan *plan, uint32_t index)
{
	return &g_array_index(plan->imports, struct plan_import, index);
}

/* A call lasts until the function that it jumps to returns, so that needs its probes too. */
static void switch_on(struct choice *choice, uint32_t first)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));

	g_array_append_val(pending, first);
	for (unsigned int i = 0; i < pending->len; i++) {
		uint32_t index = g_array_index(pending, uint32_t, i);
		const struct plan_function *function = plan_function(choice->plan, index);

		if (function->refusal || choice->functions[index] & CHOICE_ON)
			continue;
		choice->functions[index] |= CHOICE_ON;
		g_array_append_vals(
			pending,
			&g_array_index(choice->plan->links, uint32_t, function->tails.first),
			function->tails.count);
	}
}

static bool calls_wanted_import(const struct choice *choice, const struct plan_function *function)
{
	for (uint32_t i = 0; i < function->imports.count; i++) {
		if (choice->imports[plan_link(choice->plan, function->imports, i)])
			return true;
	}
	return false;
}

static void apply_filter(struct choice *choice, struct filter *filter)
{
	const struct plan *plan = choice->plan;
	const char *path = binary_path(plan->binary);

	for (uint32_t i = 0; i < plan->imports->len; i++) {
		const struct plan_import *import = import_at(plan, i);

		if (import->site &&
		    filter_wants(filter, import->module, symbol_demangle(import->linkage).name,
				 import->linkage))
			choice->imports[i] = CHOICE_WANTED | CHOICE_ON;
	}
	for (uint32_t i = 0; i < plan->functions->len; i++) {
		const struct plan_function *function = plan_function(plan, i);
		const char *name;

		if (function->listens)
			switch_on(choice, i);
		if (!function->symbol)
			continue;
		name = binary_symbol_name(plan->binary, function->symbol).name;
		if (filter_wants(filter, path, name, function->symbol->linkage))
			choice->functions[i] |= CHOICE_WANTED;

		/* An import is measured in its callers; but --skip means hands off. */
		if (choice->functions[i] & CHOICE_WANTED ||
		    (calls_wanted_import(choice, function) &&
		     !filter_skips(filter, path, name, function->symbol->linkage)))
			switch_on(choice, i);
	}
	for (uint32_t i = 0; i < plan->gaps->len; i++) {
		const struct symbol *symbol = plan_gap(plan, i)->symbol;

		if (symbol &&
		    filter_skips(filter, path, binary_symbol_name(plan->binary, symbol).name,
				 symbol->linkage))
			choice->gaps[i] = 0;
	}
}

struct choice *choice_new(struct plan *plan, struct filter *filter)
{
	struct choice *choice = g_new(struct choice, 1);

	choice->plan = plan;
	choice->functions = g_malloc0(plan->functions->len + 1);
	choice->imports = g_malloc0(plan->imports->len + 1);
	choice->gaps = memset(g_malloc(plan->gaps->len + 1), CHOICE_WANTED, plan->gaps->len);
	for (uint32_t i = 0; i < plan->functions->len; i++)
		choice->functions[i] = plan_function(plan, i)->listens ? CHOICE_NEEDED : 0;
	if (filter && !filter_is_empty(filter)) {
		apply_filter(choice, filter);
		return choice;
	}
	memset(choice->imports, CHOICE_WANTED | CHOICE_ON, plan->imports->len);
	for (uint32_t i = 0; i < plan->functions->len; i++)
		choice->functions[i] |=
			(filter && plan_function(plan, i)->symbol ? CHOICE_WANTED : 0) |
			(plan_function(plan, i)->refusal ? 0 : CHOICE_ON);
	return choice;
}

void choice_free(struct choice *choice)
{
	if (!choice)
		return;
	plan_free(choice->plan);
	g_free(choice->functions);
	g_free(choice->imports);
	g_free(choice->gaps);
	g_free(choice);
}

bool choice_switch(uint8_t *flags, bool on)
{
	if (!!(*flags & CHOICE_ON) == on || *flags & CHOICE_NEEDED)
		return false;
	*flags = (*flags ^ CHOICE_ON) | CHOICE_PARTIAL;
	return true;
}

void choice_mark_partial(struct choice *choice)
{
	for (uint32_t i = 0; i < choice->plan->functions->len; i++)
		if (choice->functions[i] & CHOICE_ON)
			choice->functions[i] |= CHOICE_PARTIAL;
}

/* An edit may lie in a neighbour, or in the padding behind the function. */
static bool touches(const struct plan *plan, const struct plan_function *function, uint64_t start,
		    uint64_t end)
{
	for (uint32_t i = 0; i < function->spans.count; i++) {
		const struct span *span =
			&g_array_index(plan->spans, struct span, function->spans.first + i);

		if (plan->base + span->start < end && plan->base + span->end > start)
			return true;
	}
	for (uint32_t i = 0; i < function->edits.count; i++) {
		const struct edit *edit =
			&g_array_index(plan->edits, struct edit, function->edits.first + i);

		if (plan->base + edit->at < end && plan->base + edit->at + edit->length > start)
			return true;
	}
	return false;
}

bool choice_yield(struct choice *choice, uint64_t start, uint64_t end)
{
	bool any = false;

	for (uint32_t i = 0; i < choice->plan->functions->len; i++) {
		const struct plan_function *function = plan_function(choice->plan, i);

		/* A hook has no spans, and stays: the program's safety may depend on it. */
		if (!function->spans.count || !touches(choice->plan, function, start, end))
			continue;
		choice->functions[i] |= CHOICE_YIELDED;
		if (choice->functions[i] & CHOICE_ON)
			choice->functions[i] |= CHOICE_PARTIAL;
		any = true;
	}
	return any;
}

static const char *refusal_of(const struct choice *choice, uint32_t index)
{
	if (choice->functions[index] & CHOICE_YIELDED)
		return "the program has made its code writable";
	if (choice->functions[index] & CHOICE_ALTERED)
		return "its code in memory is not what the file holds";
	if (choice->functions[index] & CHOICE_SHADOWED)
		return "a call would have to move, which a shadow stack forbids";
	return plan_function(choice->plan, index)->refusal;
}

static bool is_import(const struct plan_import *import, const struct profile *profile,
		      uint32_t function)
{
	const struct profile_function *row = &profile->functions[function];
	struct symbol_name name;

	if (row->address || !g_str_has_suffix(import->module, profile->modules[row->module].name))
		return false;
	name = symbol_demangle(import->linkage);
	return !strcmp(row->name, name.name) && !strcmp(row->signature, name.signature ?: "");
}

/* The index in @plan of row @function, or PLAN_NONE. */
static uint32_t own_function(const struct plan *plan, const struct profile *profile,
			     uint32_t function)
{
	const struct profile_function *row = &profile->functions[function];
	const struct profile_module *module = &profile->modules[row->module];
	const char *build_id = binary_build_id(plan->binary);
	bool is_own = build_id ? !strcmp(build_id, module->build_id)
			       : !strcmp(binary_path(plan->binary), module->path);

	return is_own ? plan_find_function(plan, row->address) : PLAN_NONE;
}

uint8_t *choice_find(const struct choice *choice, const struct profile *snapshot, uint32_t function)
{
	const struct plan *plan = choice->plan;
	uint32_t index = own_function(plan, snapshot, function);

	if (index != PLAN_NONE)
		return plan_function(plan, index)->refusal ? NULL : &choice->functions[index];
	for (index = 0; !snapshot->functions[function].address && index < plan->imports->len;
	     index++) {
		if (import_at(plan, index)->site &&
		    is_import(import_at(plan, index), snapshot, function))
			return &choice->imports[index];
	}
	return NULL;
}

/* For each function, whether its probes were always there and never ran. The caller frees it. */
static bool *find_idle(const struct choice *choice, const struct profile *profile, bool from_start)
{
	const struct plan *plan = choice->plan;
	const unsigned int shown = CHOICE_WANTED | CHOICE_ON;
	bool *idle = g_new0(bool, plan->functions->len + 1);

	for (uint32_t i = 0; from_start && i < plan->functions->len; i++)
		idle[i] = (choice->functions[i] & (shown | CHOICE_PARTIAL)) == shown &&
			  !refusal_of(choice, i);
	for (uint32_t row = 0; from_start && row < profile->nr_functions; row++) {
		uint32_t index = own_function(plan, profile, row);

		if (index != PLAN_NONE)
			idle[index] = false;
	}
	return idle;
}

static bool may_have_run(const struct plan *plan, const struct plan_gap *gap, const bool *idle)
{
	for (uint32_t i = 0; i < gap->callers.count; i++) {
		uint32_t caller = plan_link(plan, gap->callers, i);

		if (caller == PLAN_NONE || !idle[caller])
			return true;
	}
	return !gap->callers.count;
}

/* Marks the library functions that may have been called from a place with no probe. */
static void mark_gaps(const struct choice *choice, struct profile *profile, bool from_start)
{
	const struct plan *plan = choice->plan;
	g_autofree bool *idle = find_idle(choice, profile, from_start);
	g_autofree bool *missed = g_new0(bool, plan->imports->len + 1);

	for (uint32_t i = 0; i < plan->gaps->len; i++) {
		const struct plan_gap *gap = plan_gap(plan, i);

		if (!(choice->gaps[i] & CHOICE_WANTED) || !may_have_run(plan, gap, idle))
			continue;
		for (uint32_t j = 0; j < gap->imports.count; j++)
			missed[plan_link(plan, gap->imports, j)] = true;
	}
	for (uint32_t i = 0; i < plan->imports->len; i++) {
		for (uint32_t row = 0; missed[i] && row < profile->nr_functions; row++) {
			if (is_import(import_at(plan, i), profile, row))
				profile->functions[row].flags |= FUNCTION_PARTIAL;
		}
	}
}

/*
 * A library function is counted by probes in its callers, so its count is short once any of those
 * has gone without. Returns whether anything in @choice is partial.
 */
static bool mark_imports(struct choice *choice)
{
	const struct plan *plan = choice->plan;
	unsigned int all = 0;

	for (uint32_t i = 0; i < plan->functions->len; i++) {
		struct slice imports = plan_function(plan, i)->imports;

		all |= choice->functions[i];
		if (!(choice->functions[i] & (CHOICE_PARTIAL | CHOICE_ALTERED | CHOICE_SHADOWED)))
			continue;
		for (uint32_t j = 0; j < imports.count; j++)
			choice->imports[plan_link(plan, imports, j)] |= CHOICE_PARTIAL;
	}
	for (uint32_t i = 0; i < plan->imports->len; i++)
		all |= choice->imports[i];
	return all & CHOICE_PARTIAL;
}

void choice_report(struct choice *choice, struct profile *profile, bool from_start)
{
	const struct plan *plan = choice->plan;
	bool partial = mark_imports(choice);

	if (plan->gaps->len)
		mark_gaps(choice, profile, from_start);
	for (uint32_t row = 0; partial && row < profile->nr_functions; row++) {
		const uint8_t *flags = choice_find(choice, profile, row);

		if (flags && *flags & CHOICE_PARTIAL)
			profile->functions[row].flags |= FUNCTION_PARTIAL;
	}
	for (uint32_t i = 0; i < plan->functions->len; i++) {
		const char *refusal = refusal_of(choice, i);
		uint32_t row;

		if (!refusal || !(choice->functions[i] & CHOICE_WANTED))
			continue;
		row = binary_intern(plan->binary, plan_function(plan, i)->symbol->address, profile);
		profile->functions[row].flags |= FUNCTION_SKIPPED;
		profile->functions[row].skip_reason = profile_string(profile, refusal);
	}
}
