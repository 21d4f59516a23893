// SPDX-License-Identifier: MIT
#include "tools/patch/target.h"

#include <unistd.h>

#include "tools/patch/access.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#define MAX_AREAS 65536

struct known_area {
	uint64_t address;
	struct patch_order order;
};

struct target *target_new(struct patcher *patcher, struct process *process, GError **error)
{
	uint64_t image = proc_image(process->pid);
	int memory = process->attached ? inject_open_memory(process->pid, error)
				       : access_open_launched(process->pid, error);
	struct target *target;

	if (memory < 0)
		return NULL;
	/* A request names addresses to write to, and may be older than an exec, or than the pid. */
	if (process->user && process->user != geteuid() &&
	    !proc_belongs_to(process->pid, process->user)) {
		fail(error, "process %d is no longer the program that asked for them",
		     process->pid);
		close(memory);
		return NULL;
	}
	target = g_new(struct target, 1);
	*target =
		(struct target){ .patcher = patcher,
				 .process = process,
				 .image = image,
				 .memory = memory,
				 .placements = g_array_new(false, false, sizeof(struct placement)),
				 .waiting = g_array_new(false, false, sizeof(struct placement)),
				 .known_areas =
					 g_array_new(false, false, sizeof(struct known_area)),
				 .started = process->forked_from,
				 .filters = proc_status_number(process->pid, "Seccomp_filters"),
				 .shadow_stack = proc_has_shadow_stack(process->pid) };
	return target;
}

void target_free(struct target *target)
{
	close(target->memory);
	modules_clear(&target->modules);
	g_array_unref(target->placements);
	g_array_unref(target->waiting);
	g_array_unref(target->known_areas);
	g_free(target);
}

static struct patch_order order_for(const struct placement *placement)
{
	const struct plan *plan = placement->choice->plan;

	return (struct patch_order){ .identity = plan->identity,
				     .module_start = placement->bias + plan->start,
				     .module_end = placement->bias + plan->end,
				     .code_end = plan->area->len,
				     .nr_rows = plan->rows->len };
}

static void read_new_areas(struct target *target)
{
	GArray *known = target->known_areas;
	unsigned int count = known->len;
	uint64_t newest = count ? g_array_index(known, struct known_area, count - 1).address : 0;
	struct patch_area area;
	uint64_t address = 0;

	memory_read(target->memory, target->areas, &address, sizeof(address));
	while (address != newest && known->len < MAX_AREAS &&
	       memory_read(target->memory, address, &area, sizeof(area))) {
		g_array_insert_vals(known, count, &(struct known_area){ address, area.order }, 1);
		address = (uintptr_t)area.next;
	}
}

/* One that an earlier tool left, or that came with a fork, or that served before dlclose(). */
static uint64_t find_area(const struct target *target, const struct placement *placement)
{
	struct patch_order order = order_for(placement);

	for (unsigned int i = target->known_areas->len; i--;) {
		const struct known_area *area =
			&g_array_index(target->known_areas, struct known_area, i);

		if (!memcmp(&area->order, &order, sizeof(order)))
			return area->address;
	}
	return 0;
}

struct text_job target_job(const struct target *target)
{
	return (struct text_job){ .pid = target->process->pid,
				  .image = target->image,
				  .memory = target->memory,
				  .running = true,
				  .late = target->guest,
				  .observe = target->guest,
				  .shadow_stack = target->shadow_stack };
}

/* A process loses its memory at an exec, and some time before /proc shows that it has ended. */
static bool is_there(const struct target *target)
{
	char unused;

	return memory_read(target->memory, target->modules.debug, &unused, sizeof(unused));
}

void target_give_up(const struct target *target, struct placement *placement, const char *why)
{
	placement->failed = true;
	if (!is_there(target))
		return;
	/* Other processes may count the same functions. */
	choice_mark_partial(placement->choice);
	session_warn(target->patcher->session, "%s has no probes: %s.",
		     binary_name(placement->choice->plan->binary), why);
}

/*
 * Under "run" the thread that loads a module waits for us. Others may be in its code only if it
 * was there before: at the start, or by way of a fork.
 */
static bool may_be_running(const struct target *target, bool fresh_area)
{
	if (target->process->attached)
		return true;
	if (target->started && (target->scanned || fresh_area))
		return false;
	return target->started || proc_status_number(target->process->pid, "Threads") != 1;
}

/* Returns false, having done nothing, if the thread that asks must make the code writable first. */
static bool install(struct target *target, struct placement *placement, bool writable)
{
	bool fresh = !text_has_area(placement, target->memory);
	g_autoptr(GError) error = NULL, refusal = NULL;
	struct text_job job = target_job(target);

	job.running = may_be_running(target, fresh);
	job.late |= !target->asker && target->late;
	if ((fresh || !job.running) && !access_hold(target, &refusal) && target->asker && !writable)
		return false;
	if (!fresh || text_load_area(placement, target->memory, &error)) {
		if (job.running)
			access_release(target);
		placement->failed = !text_update(placement, &job, &error);
		g_array_append_vals(target->placements, placement, 1);
	}
	if (error)
		target_give_up(target, placement, (refusal ?: error)->message);
	return true;
}

const struct placement *target_install(struct target *target, bool writable)
{
	struct placement *blocked = NULL;

	for (unsigned int i = 0; !blocked && i < target->waiting->len;) {
		struct placement *placement = placement_at(target->waiting, i);

		if (!placement->area) {
			i++;
		} else if (install(target, placement, writable)) {
			g_array_remove_index(target->waiting, i);
			writable = false;
		} else {
			blocked = placement;
		}
	}
	access_release(target);
	if (target->areas && !target->waiting->len)
		target->started = target->scanned = true;
	return blocked;
}

static bool find_library(struct target *target)
{
	for (unsigned int i = 0; !target->areas && i < target->modules.modules->len; i++) {
		const struct module *module = module_at(&target->modules, i);
		uint64_t areas;

		if (!module->binary || library_of(module->binary)->role != ROLE_OURS)
			continue;
		areas = binary_lookup(module->binary, "percall_patch_areas");
		if (!areas)
			continue;
		target->areas = module->bias + areas;
		target->unloads =
			module->bias + binary_lookup(module->binary, "percall_patch_unloads");
		memory_read(target->memory, target->unloads, &target->unloads_seen,
			    sizeof(target->unloads_seen));
		target->reserve =
			module->bias + binary_lookup(module->binary, "percall_patch_reserve");
	}
	return target->areas;
}

/* With @unwatched, the module could come and go again between two looks, so it is marked. */
static void drop_module(GArray *placements, const struct module *module, bool unwatched)
{
	for (unsigned int i = placements->len; i--;) {
		const struct placement *placement = placement_at(placements, i);

		if (placement->choice->plan->binary != module->binary ||
		    placement->bias != module->bias)
			continue;
		if (unwatched)
			choice_mark_partial(placement->choice);
		g_array_remove_index(placements, i);
	}
}

/* A process that has turned off core dumps shows no image. Its descriptor of memory is safe. */
static bool has_execed(const struct target *target)
{
	uint64_t image = proc_image(target->process->pid);

	return image != target->image && (image || !target->asker);
}

/* The program may write there at any time, with no call that would warn us. */
static void yield_writable_code(const struct target *target)
{
	g_autofree char *maps = proc_maps(target->process->pid);
	struct region region;

	for (char *rest = maps; proc_next_region(&rest, &region);) {
		if (!region.writable || !region.executable)
			continue;
		for (unsigned int i = 0; i < target->waiting->len; i++)
			text_yield(placement_at(target->waiting, i),
				   (struct patch_range){ region.start, region.end });
	}
}

void target_find_modules(struct target *target, char *shown)
{
	g_autoptr(GArray) gone = g_array_new(false, false, sizeof(struct module));

	if (!modules_read(&target->modules, target->process->pid, target->memory, shown, gone) ||
	    has_execed(target) || !find_library(target))
		return;
	for (unsigned int i = 0; i < gone->len; i++) {
		const struct module *module = &g_array_index(gone, struct module, i);

		drop_module(target->placements, module,
			    target->process->attached && !target->guest);
		drop_module(target->waiting, module, true);
	}
	target->unloads_seen += gone->len;
	read_new_areas(target);
	for (unsigned int i = 0; i < target->modules.modules->len; i++) {
		const struct module *module = module_at(&target->modules, i);
		struct placement placement = { .bias = module->bias };

		if (module->fresh)
			placement.choice = patcher_choose(target, module);
		if (!placement.choice)
			continue;
		placement.area = find_area(target, &placement);
		if (placement.area || !target->guest)
			g_array_append_val(target->waiting, placement);
	}
	if (target->process->attached && target->waiting->len)
		yield_writable_code(target);
}

void target_scan(struct target *target)
{
	/* The process is in the middle of telling us. */
	if (target->asker)
		return;
	target_find_modules(target, NULL);
	target_install(target, false);
}

void target_warn_if_blind(const struct target *target)
{
	struct session *session = target->patcher->session;

	if (target->modules.hidden && is_there(target))
		session_warn(
			session,
			"Some libraries have no probes: they were loaded by a process that had "
			"changed its user or turned off core dumps; run percall with sudo.");
	else if (target->modules.modules && !target->areas && is_there(target))
		session_warn(session,
			     "Some programs have no probes: the file of percall's library in "
			     "them cannot be read.");
}

size_t target_orders(const struct target *target, struct patch_order *orders, size_t room)
{
	size_t count = 0;

	for (unsigned int i = 0; i < target->waiting->len && count < room; i++)
		if (!placement_at(target->waiting, i)->area)
			orders[count++] = order_for(placement_at(target->waiting, i));
	return count;
}

void target_place(struct target *target, uint64_t area)
{
	for (unsigned int i = 0; i < target->waiting->len; i++) {
		struct placement *placement = placement_at(target->waiting, i);

		if (placement->area)
			continue;
		placement->area = area;
		if (!area) {
			target_give_up(target, placement,
				       "the process could not map executable memory near it");
			g_array_remove_index(target->waiting, i);
		}
		return;
	}
}

static bool update_all(struct target *target, const struct choice *choice,
		       const struct text_job *job, GError **error)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		const struct placement *placement = placement_at(target->placements, i);

		if ((!choice || placement->choice == choice) && !text_update(placement, job, error))
			return false;
	}
	return true;
}

bool target_update(struct target *target, const struct choice *choice, GError **error)
{
	struct text_job job = target_job(target);

	return update_all(target, choice, &job, error);
}

bool target_restore(struct target *target, GError **error)
{
	struct text_job job = target_job(target);

	job.restore = true;
	job.observe = false;
	return update_all(target, NULL, &job, error);
}
