/* SPDX-License-Identifier: MIT */
/* The patching of one process: which modules it has, and where their areas are. */
#ifndef TOOLS_PATCH_TARGET_H
#define TOOLS_PATCH_TARGET_H

#include "tools/inject/inject.h"
#include "tools/patch/modules.h"
#include "tools/patch/text.h"
#include "tools/session/way.h"

/**
 * struct patcher - what the processes of a session share
 * @choices:	by binary, and by where its imports come from; NULL for one that cannot be patched
 */
struct patcher {
	struct session *session;
	GHashTable *choices;
};

/**
 * struct target
 * @image:	of the program that @memory belongs to; see proc_image()
 * @placements:	struct placement, for the modules that are loaded and have an area
 * @waiting:	the same, for those that have yet to get one, or yet to be patched
 * @known_areas: those on its list, as far as that was read; the newest last
 * @areas, @reserve: the addresses of percall_patch_areas and percall_patch_reserve() in it
 * @unloads:	that of percall_patch_unloads, of which @unloads_seen are accounted for
 * @filters:	how many seccomp filters it had at first
 * @asker:	the thread that waits for its new modules to be patched, by its own id; or 0
 * @held:	a thread that is stopped so that the kernel lets us write to code; its tid is 0 if
 * none
 * @late:	its modules run before they get their probes
 * @started:	it has had its first modules patched, or was forked from one that had
 * @scanned:	its modules have been looked at, so any others are new
 * @has_runtime: a JVM or Mono is among its modules, so those after it are left alone
 * @libc_only:	it is an attached JVM, which gets libc's hooks and nothing else
 * @stands_back: one of its modules may set a seccomp filter unseen, so it gets no probes
 * @guest:	another tool was there first, and chooses the probes
 * @hands_off:	it is not ours to patch, or could not be
 */
struct target {
	struct patcher *patcher;
	struct process *process;
	uint64_t image;
	int memory;
	struct module_list modules;
	GArray *placements, *waiting, *known_areas;
	uint64_t areas, reserve, unloads, unloads_seen;
	long filters;
	pid_t asker;
	struct stopped_thread held;
	bool late, started, scanned, shadow_stack, has_runtime, stands_back, hands_off, guest;
	bool libc_only;
	struct budget *budget;
};

struct target *target_new(struct patcher *patcher, struct process *process, GError **error);
void target_free(struct target *target);

static inline struct placement *placement_at(const GArray *placements, unsigned int index)
{
	return &g_array_index(placements, struct placement, index);
}

/* Adds the new modules to those that wait. For @shown, see modules_read(). */
void target_find_modules(struct target *target, char *shown);

/* Fills in up to @room @orders, for the waiting modules that have no area. Returns how many. */
size_t target_orders(const struct target *target, struct patch_order *orders, size_t room);

/* That of the first order is at @area, or could not be had if that is 0. */
void target_place(struct target *target, uint64_t area);

/*
 * Patches the waiting modules that have an area. If only the @asker can make one's code writable,
 * stops there and returns it. Call again with @writable once it has.
 */
const struct placement *target_install(struct target *target, bool writable);

/* Looks for new modules, and patches those whose areas exist. */
void target_scan(struct target *target);

/* Tells the user if the last look could not find the modules, or percall's library among them. */
void target_warn_if_blind(const struct target *target);

/* How text_update() is to treat a module that may be running. */
struct text_job target_job(const struct target *target);

/* Tells the user that @placement has no probes, or not all, and marks its counts. */
void target_give_up(const struct target *target, struct placement *placement, const char *why);

/* Follows a change of @choice, or of any if that is NULL. */
bool target_update(struct target *target, const struct choice *choice, GError **error);

bool target_restore(struct target *target, GError **error);

/* The choice for @module of @target; NULL if it gets no probes. */
struct choice *patcher_choose(struct target *target, const struct module *module);

#endif
