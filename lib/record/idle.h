/* SPDX-License-Identifier: MIT */
/*
 * The idle segment. A process that "percall run" did not start makes one at load, and keeps its
 * descriptor for a viewer to find in /proc.
 */
#ifndef LIB_RECORD_IDLE_H
#define LIB_RECORD_IDLE_H

#include "lib/record/segment.h"

#pragma GCC visibility push(hidden)

/* What percall_recording points to while no tool can switch the probes on. */
extern const uint32_t percall_never;

void percall_idle_start(void);
void percall_idle_forked(void);

/* For a static copy of the library, which may be about to be unloaded. */
void percall_idle_end(void);

/* The header, or NULL. A forked child may still have its parent's. */
struct segment_header *percall_idle_header(void);

#pragma GCC visibility pop

#endif
