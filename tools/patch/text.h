/* SPDX-License-Identifier: MIT */
/* Making and undoing edits in a process. What is in place is always read, never remembered. */
#ifndef TOOLS_PATCH_TEXT_H
#define TOOLS_PATCH_TEXT_H

#include "tools/patch/choice.h"

/* A module in one process, and the address of its area. */
struct placement {
	struct choice *choice;
	uint64_t bias;
	uint64_t area;
};

/**
 * struct text_job - how to go about it
 * @memory:	a descriptor of /proc/@pid/mem, opened when proc_image() gave @image
 * @running:	threads may be in the module's code, so they must be stopped
 * @restore:	undo every edit, whatever the choice says
 * @observe:	another tool decides, so only mark what it has left out as partial
 * @shadow_stack: the process has one
 */
struct text_job {
	pid_t pid;
	uint64_t image;
	int memory;
	bool running;
	bool restore;
	bool observe;
	bool shadow_stack;
};

/* Writes the trampolines, unless they are there. Sets *@fresh if they were not. */
bool text_load_area(const struct placement *placement, int memory, bool *fresh, GError **error);

/* Brings the module's code in line with its choice. */
bool text_update(const struct placement *placement, const struct text_job *job, GError **error);

/*
 * Moves each of the stopped @threads, and each signal handler's way back, that is at one of the
 * sorted @detours. Those are places from @text, and offsets from @area.
 */
bool threads_divert(GArray *threads, int memory, const GArray *detours, uint64_t text,
		    uint64_t area);

#endif
