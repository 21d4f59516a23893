// SPDX-License-Identifier: MIT
/* Decides what a module gets, and plans each binary once for a whole session. */
#include <inttypes.h>

#include "tools/patch/target.h"
#include "tools/inject/inject.h"
#include "tools/patch/integrity.h"
#include "tools/runtime/detect.h"
#include "tools/util/filter.h"

/* '--only *' asks for nothing in particular. */
static bool is_named(struct filter *filter, struct binary *binary)
{
	return filter && filter_names_module(filter, binary_path(binary)) &&
	       !filter_names_module(filter, "/?");
}

static enum library_role role_of(const struct patcher *patcher, struct binary *binary)
{
	enum library_role role = library_of(binary)->role;

	return role == ROLE_SUPPORT && is_named(session_filter(patcher->session), binary)
		       ? ROLE_PROGRAM
		       : role;
}

/* In a process that we have only just come into, the hooks are libc's, which do nothing. */
static bool has_our_hooks(const struct target *target)
{
	for (unsigned int i = 0; i < target->modules.modules->len; i++) {
		struct binary *binary = module_at(&target->modules, i)->binary;
		const struct library *library = binary ? library_of(binary) : NULL;

		if (library && g_hash_table_contains(library->exports, ENTRY_HOOK))
			return library->role == ROLE_OURS || library->role == ROLE_INSTRUMENTED;
	}
	return false;
}

/* The path of the unprobed library that the linker will take @name from; or NULL. */
static const char *provider_of(const struct target *target, const char *name)
{
	for (unsigned int i = 0; i < target->modules.modules->len; i++) {
		struct binary *binary = module_at(&target->modules, i)->binary;
		enum library_role role;

		if (!binary || !g_hash_table_contains(library_of(binary)->exports, name))
			continue;
		role = role_of(target->patcher, binary);
		if (role != ROLE_OURS)
			return role == ROLE_SUPPORT || role == ROLE_LIBC ? binary_path(binary)
									 : NULL;
	}
	return NULL;
}

/* Also appends to @key all that was found. */
static GHashTable *find_providers(const struct target *target, struct binary *binary, GString *key)
{
	GHashTable *providers = g_hash_table_new(g_str_hash, g_str_equal);
	const GPtrArray *needs = library_of(binary)->needs;
	const char *last = NULL;

	for (unsigned int i = 0; i < needs->len; i++) {
		const char *path = provider_of(target, needs->pdata[i]);

		if (path)
			g_hash_table_insert(providers, needs->pdata[i], (void *)path);
		if (path != last)
			g_string_append_printf(key, " %u %p", i, path);
		last = path;
	}
	return providers;
}

static struct choice *choose_probes(struct session *session, struct binary *binary,
				    GHashTable *providers)
{
	const struct library *library = library_of(binary);
	const char *refusal = integrity_is_checked(binary) ? "it checks its own code for changes"
							   : library->refusal;
	g_autoptr(GError) error = NULL;
	struct plan *plan = refusal ? NULL : plan_make(binary, providers, &error);

	if (plan && plan->functions->len && plan_function(plan, 0)->symbol)
		return choice_new(plan, session_filter(session));
	if (!refusal)
		refusal = error ? error->message : "it has neither symbols nor unwind tables";
	/* A library may well hold data alone. */
	if (!plan || g_hash_table_size(library->exports) || !library->is_library)
		session_warn(session, "%s has no probes, because %s.", binary_name(binary),
			     refusal);
	plan_free(plan);
	plan = plan_syscall_hooks(binary);
	return plan ? choice_new(plan, NULL) : NULL;
}

typedef struct plan *hook_fn(struct binary *binary);

static hook_fn *hook_for(const struct library *library)
{
	if (library->role == ROLE_LOADER)
		return plan_loader_hook;
	if (!strcmp(library->soname, LIBC_SONAME))
		return plan_libc_hook;
	if (g_str_has_prefix(library->soname, "libgcc_s.so"))
		return plan_unwinder_hook;
	return library->role == ROLE_OURS ? NULL : plan_syscall_hooks;
}

static struct choice *choose_hook(struct session *session, struct binary *binary, hook_fn *hook)
{
	struct plan *plan = hook(binary);

	if (!plan && hook == plan_loader_hook)
		session_warn(
			session,
			"Libraries that are loaded later get no probes, because %s has no room to say so.",
			binary_name(binary));
	return plan ? choice_new(plan, NULL) : NULL;
}

/* Hooks have no spans. */
static bool has_probes(const struct placement *placement)
{
	return placement->choice->plan->spans->len;
}

/* Probes make system calls now and then, for which a filter that nobody saw coming could kill. */
static void stand_back(struct target *target, const struct plan *plan)
{
	struct text_job job = target_job(target);

	target->stands_back = true;
	session_warn(target->patcher->session,
		     "Some programs have no probes, because %s may set a seccomp filter where "
		     "percall cannot see it coming (at 0x%" PRIx64 "); use --mode sample.",
		     binary_name(plan->binary), plan->unheard);
	for (unsigned int i = target->waiting->len; i--;) {
		if (has_probes(placement_at(target->waiting, i)))
			g_array_remove_index(target->waiting, i);
	}
	job.restore = true;
	for (unsigned int i = target->placements->len; i--;) {
		const struct placement *placement = placement_at(target->placements, i);

		if (!has_probes(placement) || !text_update(placement, &job, NULL))
			continue;
		choice_mark_partial(placement->choice);
		g_array_remove_index(target->placements, i);
	}
}

struct choice *patcher_choose(struct target *target, const struct module *module)
{
	struct patcher *patcher = target->patcher;
	struct binary *binary = module->binary;
	g_autoptr(GHashTable) providers = NULL;
	g_autoptr(GString) key = g_string_new(NULL);
	enum library_role role;
	hook_fn *hook = NULL;
	struct choice *choice;

	if (target->libc_only && (!binary || hook_for(library_of(binary)) != plan_libc_hook))
		return NULL;
	if (!binary) {
		if (module->path)
			session_warn(patcher->session,
				     "%s has no probes, because it cannot be read.", module->path);
		return NULL;
	}
	/* A runtime that a program loads inspects its own code. Its agent sees to the rest. */
	target->has_runtime |= runtime_of_file(binary_path(binary)) != RUNTIME_NONE;
	if (target->has_runtime)
		return NULL;
	role = role_of(patcher, binary);
	g_string_printf(key, "%p", binary);
	if (!target->stands_back &&
	    (role == ROLE_PROGRAM || (role == ROLE_HOOKED && !has_our_hooks(target))))
		providers = find_providers(target, binary, key);
	else
		hook = hook_for(library_of(binary));
	if (!providers && !hook)
		return NULL;

	if (hook)
		g_string_append(key, " hook");
	if (!g_hash_table_lookup_extended(patcher->choices, key->str, NULL, (void **)&choice)) {
		choice = providers ? choose_probes(patcher->session, binary, providers)
				   : choose_hook(patcher->session, binary, hook);
		g_hash_table_insert(patcher->choices, g_strdup(key->str), choice);
	}
	if (choice && choice->plan->unheard && !target->stands_back) {
		stand_back(target, choice->plan);
		return NULL;
	}
	return choice;
}
