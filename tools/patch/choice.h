/* SPDX-License-Identifier: MIT */
/* Which of a plan's probes are to be in place. One choice serves every process of a session. */
#ifndef TOOLS_PATCH_CHOICE_H
#define TOOLS_PATCH_CHOICE_H

#include "tools/patch/plan.h"

struct filter;
struct profile;

enum choice_flag {
	CHOICE_WANTED = 1 << 0, /* by --only and --skip */
	CHOICE_ON = 1 << 1,
	CHOICE_PARTIAL = 1 << 2,  /* it was not always as it is now */
	CHOICE_ALTERED = 1 << 3,  /* in some process, its code is not what the file holds */
	CHOICE_SHADOWED = 1 << 4, /* some process has a shadow stack, which it would upset */
	CHOICE_INSISTED = 1 << 5, /* the user has put it back, whatever it costs */
	CHOICE_YIELDED = 1 << 6,  /* some process has made its code writable */
	CHOICE_NEEDED = 1 << 7,	  /* it listens to a system call, and so stays on */
};

/* @functions, @imports and @gaps hold flags, by their indexes in the plan. */
struct choice {
	struct plan *plan;
	uint8_t *functions, *imports, *gaps;
};

/* Takes @plan. With no @filter everything is on, and nothing is ever reported. */
struct choice *choice_new(struct plan *plan, struct filter *filter);
void choice_free(struct choice *choice);

/* Sets one of the flags above. Returns whether that changes anything. */
bool choice_switch(uint8_t *flags, bool on);

/* Some process has gone without these probes for a while. */
void choice_mark_partial(struct choice *choice);

/* Gives up the functions with code or edits from file address @start to @end. Returns if any. */
bool choice_yield(struct choice *choice, uint64_t start, uint64_t end);

/*
 * Lists the functions that were left alone, and marks those whose counts may be short. With
 * @from_start, the probes were there before any code ran.
 */
void choice_report(struct choice *choice, struct profile *profile, bool from_start);

/*
 * The flags for function number @function of @snapshot; NULL if it is none of @choice's to switch.
 */
uint8_t *choice_find(const struct choice *choice, const struct profile *snapshot,
		     uint32_t function);

#endif
