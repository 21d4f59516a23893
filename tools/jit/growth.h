/* SPDX-License-Identifier: MIT */
/*
 * Notes when a file grows. A perf map has no times of its own, and a busy runtime reuses an address
 * sooner than the tool gets round to reading it, so one thread watches every map.
 */
#ifndef TOOLS_JIT_GROWTH_H
#define TOOLS_JIT_GROWTH_H

#include <stdbool.h>
#include <stdint.h>

/* The file was @size bytes long, and what was new in it is from about @time_ns. */
struct growth_mark {
	uint64_t size, time_ns;
};

struct growth;

/* @fd must stay open until growth_free(). */
struct growth *growth_watch(int fd);
void growth_free(struct growth *growth);

/* Makes a mark if the file has changed since the last one. */
void growth_look(struct growth *growth);

/* Takes the oldest mark, if there is one. */
bool growth_next(struct growth *growth, struct growth_mark *mark);

#endif
