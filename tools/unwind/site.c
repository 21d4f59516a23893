// SPDX-License-Identifier: MIT
#include "tools/unwind/site.h"

#include "tools/profile/profile.h"

/* The loader's entry code has no unwind table, and is about this long. */
#define ENTRY_CODE_SIZE 80

static unsigned int site_hash(const void *key)
{
	const struct site *site = key;

	return ((uintptr_t)site->binary + site->address) * 0x9e3779b97f4a7c15 >> 32;
}

static int site_equal(const void *a, const void *b)
{
	const struct site *left = a, *right = b;

	return left->address == right->address && left->binary == right->binary &&
	       left->is_call == right->is_call;
}

static void site_free(void *data)
{
	struct site *site = data;

	g_free(site->rule);
	g_free(site);
}

GHashTable *sites_new(void)
{
	return g_hash_table_new_full(site_hash, site_equal, site_free, NULL);
}

static enum site_kind go_kind(struct site *site)
{
	static const char *const roots[] = { "runtime.goexit",	    "runtime.rt0_go",
					     "runtime.mstart",	    "runtime.clone",
					     "runtime.mcall",	    "runtime.morestack",
					     "runtime.systemstack", NULL };
	static const char *const switchers[] = { "runtime.nanotime1", "runtime.walltime",
						 "time.now", "runtime.asmcgocall", NULL };
	const char *name = site->symbol ? binary_symbol_name(site->binary, site->symbol).name : "";

	if (g_strv_contains(roots, name))
		return SITE_ROOT;
	return site->frame_size && g_strv_contains(switchers, name) ? SITE_OTHER_STACK : SITE_GO;
}

/* makecontext() and its like plant the start of a function where a return address belongs. */
static bool is_planted(struct binary *binary, uint64_t pc)
{
	const struct symbol *symbol = binary_symbol_at(binary, pc);
	const uint8_t *code = binary_bytes(binary, pc - CALL_SIZE_MAX, CALL_SIZE_MAX);
	uint64_t target;

	return symbol && symbol->address == pc && code &&
	       !machine_ends_with_call(code, pc, &target);
}

static bool is_entry(const struct site *site)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(binary_elf(site->binary), &header) || !header.e_entry)
		return false;
	if (site->rule)
		return site->address == header.e_entry &&
		       !g_strrstr(binary_name(site->binary), ".so");
	return site->address - header.e_entry < ENTRY_CODE_SIZE;
}

static enum site_kind classify(struct site *site, uint64_t pc)
{
	const uint8_t *code = binary_bytes(site->binary, pc, SIGRETURN_SIZE);

	if (code && machine_is_sigreturn(code))
		return SITE_SIGRETURN;
	if (binary_go_frame_size(site->binary, site->address, &site->frame_size))
		return go_kind(site);
	site->rule = cfi_rule_at(site->binary, site->address);
	if (is_entry(site))
		return SITE_ROOT;
	return site->rule ? SITE_TABLE : SITE_UNDESCRIBED;
}

static struct site *site_new(struct profile *names, const struct site *key, uint64_t pc)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	const struct symbol *symbol = binary_symbol_at(key->binary, key->address);
	struct site head = *key, *site;
	uint64_t named = key->address;

	head.symbol = symbol ? symbol->owner : NULL;
	head.kind = classify(&head, pc);
	if (head.kind == SITE_UNDESCRIBED && key->is_call && is_planted(key->binary, pc)) {
		head.kind = SITE_ROOT;
		named = pc;
	}
	head.count =
		head.kind == SITE_SIGRETURN ? 1 : binary_source_frames(key->binary, named, frames);
	site = g_malloc(sizeof(head) + head.count * sizeof(*site->functions));
	*site = head;

	for (uint32_t i = 0; i + 1 < site->count; i++)
		site->functions[i] = binary_intern_inlined(key->binary, &frames[i], names);
	if (site->kind == SITE_SIGRETURN)
		site->functions[0] = profile_function(
			names, binary_intern_module(key->binary, names), "[signal]", NULL, 0);
	else
		site->functions[site->count - 1] = binary_intern(key->binary, named, names);
	return site;
}

struct site *site_at(GHashTable *sites, struct profile *names, struct binary *binary, uint64_t pc,
		     bool is_call)
{
	const struct site key = { .binary = binary, .address = pc - is_call, .is_call = is_call };
	struct site *site = g_hash_table_lookup(sites, &key);

	if (!site) {
		site = site_new(names, &key, pc);
		g_hash_table_add(sites, site);
	}
	return site;
}

/* Allows for one tail call, and for any where the target is only known at run time. */
static bool may_call(const struct site *site, const struct symbol *callee)
{
	uint64_t pc = site->address + 1, target;
	const uint8_t *code = binary_bytes(site->binary, pc - CALL_SIZE_MAX, CALL_SIZE_MAX);
	const struct symbol *called;

	if (!code || !machine_ends_with_call(code, pc, &target) || !target)
		return true;
	called = binary_symbol_at(site->binary, target);
	if (!called || called->owner == callee)
		return true;
	code = binary_bytes(site->binary, called->address, called->size);
	return !code || machine_may_jump_to(code, called->size, callee->address - called->address);
}

bool site_may_call(struct site *site, const struct site *callee)
{
	/* Code without a name may be a part that was split off the function called. */
	if (!site->is_call || site->kind == SITE_SIGRETURN || !callee->symbol ||
	    !callee->symbol->linkage)
		return true;
	if (site->asked != callee->symbol) {
		site->asked = callee->symbol;
		site->answer = may_call(site, callee->symbol);
	}
	return site->answer;
}
