/* SPDX-License-Identifier: MIT */
/*
 * Finds the places that a stopped thread will go back to: from a signal handler, or from a call
 * that it was borrowed for. Frames that are stale may be found too.
 */
#ifndef TOOLS_INJECT_FRAMES_H
#define TOOLS_INJECT_FRAMES_H

#include "tools/inject/inject.h"

/* Is told of a @pc that is kept at @address. Returns false to end the search. */
typedef bool frame_fn(uint64_t pc, uint64_t address, void *context);

/* Searches the stacks of the @count @threads of one process. Returns false if @visit did. */
bool frames_visit(int memory, const struct stopped_thread *threads, size_t count, frame_fn *visit,
		  void *context);

#endif
