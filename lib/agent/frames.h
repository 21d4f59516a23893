/* SPDX-License-Identifier: MIT */
/*
 * Managed calls in the recorder. Their stack addresses say nothing, since methods are inlined and
 * frames are replaced while they run, so each call is given a place just below its caller's.
 */
#ifndef LIB_AGENT_FRAMES_H
#define LIB_AGENT_FRAMES_H

#include "lib/record/record.h"

#define MANAGED_GAP 16

extern const char __start_percall_probes[] __attribute__((visibility("hidden")));
extern const char __stop_percall_probes[] __attribute__((visibility("hidden")));

/* Has samples in this agent's RECORD_PROBE functions count as overhead. */
static inline void managed_declare_probes(void)
{
	percall_record_probe_range((uintptr_t)__start_percall_probes,
				   (uintptr_t)__stop_percall_probes);
}

/* Where a thread's outermost call goes: on its own stack, above any native code that it calls. */
PERCALL_INLINE uintptr_t managed_base(void)
{
	return (uintptr_t)__builtin_frame_address(0) + 1024;
}

/* Returns the call's place. @base is used if no call is open. */
PERCALL_INLINE uintptr_t managed_enter(struct record_way *way, uintptr_t key, uintptr_t base)
{
	uintptr_t place = (record_top_sp() ?: base) - MANAGED_GAP;

	if (!record_try_enter(key, place))
		percall_record_enter(way, key, place, 0, 0);
	return place;
}

/* Closes the call at @place, and any that were left open above it. */
PERCALL_INLINE void managed_exit(struct record_way *way, uintptr_t place)
{
	if (!record_try_exit(place))
		percall_record_exit(way, 0, place, record_exit_timer());
}

#endif
