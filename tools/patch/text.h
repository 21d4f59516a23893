/* SPDX-License-Identifier: MIT */
/* Making and undoing edits in a process. What is in place is always read, never remembered. */
#ifndef TOOLS_PATCH_TEXT_H
#define TOOLS_PATCH_TEXT_H

#include "lib/patch/requests.h"
#include "tools/patch/choice.h"

/**
 * struct placement - a module in one process
 * @area:	the address of its area, or 0 while it has none
 * @moving:	the program has put other pages in place of its code, and has yet to fill them
 * @waits:	how many checks in a row have found it so
 * @failed:	its code could not be written, so it is not expected to have its probes
 */
struct placement {
	struct choice *choice;
	uint64_t bias;
	uint64_t area;
	unsigned int waits;
	bool moving, failed;
};

/**
 * struct text_job - how to go about it
 * @memory:	a descriptor of /proc/@pid/mem, opened when proc_image() gave @image
 * @running:	threads may be in the module's code, so they must be stopped
 * @restore:	undo every edit, whatever the choice says
 * @late:	the code may have run already, so mark whatever lacks its probes as partial
 * @observe:	write nothing
 * @shadow_stack: the process has one
 */
struct text_job {
	pid_t pid;
	uint64_t image;
	int memory;
	bool running;
	bool restore;
	bool late;
	bool observe;
	bool shadow_stack;
};

enum text_state {
	TEXT_PATCHED,
	TEXT_ORIGINAL, /* some page is as the file has it */
	TEXT_FOREIGN,  /* some page holds neither, or is gone */
};

/* Whether the trampolines are there; and writing them, for which see memory_needs_tracer(). */
bool text_has_area(const struct placement *placement, int memory);
bool text_load_area(const struct placement *placement, int memory, GError **error);

/* Looks at one edit on each page that should have some. */
enum text_state text_check(const struct placement *placement, int memory);

bool text_overlaps(const struct placement *placement, struct patch_range range);

/* Has the choice give up the functions in @range, ahead of text_update(). Returns if any. */
bool text_yield(const struct placement *placement, struct patch_range range);

/* Brings the module's code in line with its choice. */
bool text_update(const struct placement *placement, const struct text_job *job, GError **error);

/*
 * Moves each of the stopped @threads, and each signal handler's way back, that is at one of the
 * sorted @detours. Those are places from @text, and offsets from @area.
 */
bool threads_divert(GArray *threads, int memory, const GArray *detours, uint64_t text,
		    uint64_t area);

#endif
