/* SPDX-License-Identifier: MIT */
/*
 * A program that is linked with libpercall.a gets libpercall.so as well under "percall run". There
 * must be one recorder, so the static copy hands its probes on to the shared one.
 */
#ifndef LIB_RECORD_FORWARD_H
#define LIB_RECORD_FORWARD_H

#include "lib/record/record.h"

/* Each probe returns the recorder of this thread, for the caller's inline probes to use. */
struct record_forward {
	char release[32];
	struct record_hot *(*enter)(struct record_way *way, uintptr_t key, uintptr_t sp,
				    uintptr_t probe, uintptr_t caller);
	struct record_hot *(*exit)(struct record_way *way, uintptr_t key, uintptr_t sp,
				   uint64_t timer);
	struct record_hot *(*end)(struct record_way *way, const struct percall_site *site,
				  uintptr_t sp);
	void (*probe_range)(uintptr_t start, uintptr_t end);
};

extern const struct record_forward percall_record_forward;

#pragma GCC visibility push(hidden)

/* Defined when the shared library is linked, and else NULL. */
extern const char percall_is_shared[] __attribute__((weak));

/* NULL in the copy that records. */
extern const struct record_forward *percall_forward;

/* Looks for another copy to hand on to. */
bool percall_forward_start(void);

#pragma GCC visibility pop

#endif
