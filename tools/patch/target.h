/* SPDX-License-Identifier: MIT */
/* The patching of one process: which modules it has, and where their areas are. */
#ifndef TOOLS_PATCH_TARGET_H
#define TOOLS_PATCH_TARGET_H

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
 * @waiting:	the same, for those that have yet to get one
 * @known_areas: those on its list, as far as that was read; the newest last
 * @areas, @reserve: the addresses of percall_patch_areas and percall_patch_reserve() in it
 * @started:	it has had its first modules patched, or was forked from one that had
 * @scanned:	its modules have been looked at, so any others are new
 * @has_runtime: a JVM or Mono is among its modules, so those after it are left alone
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
	uint64_t areas, reserve;
	bool started, scanned, shadow_stack, has_runtime, hands_off, guest;
	struct budget *budget;
};

struct target *target_new(struct patcher *patcher, struct process *process, GError **error);
void target_free(struct target *target);

/* Looks for new modules. Patches those whose areas exist; the others are left waiting. */
void target_scan(struct target *target);

/* The area that waiting module number @index needs, if there are that many. */
bool target_order(const struct target *target, unsigned int index, struct patch_order *order);

/* That of the first is at @area, or could not be had if that is 0. */
void target_place(struct target *target, uint64_t area);

/* Follows a change of @choice, or of any if that is NULL. */
bool target_update(struct target *target, const struct choice *choice, GError **error);

bool target_restore(struct target *target, GError **error);

/* The choice for @module of @target; NULL if it gets no probes. */
struct choice *patcher_choose(struct target *target, const struct module *module);

#endif
