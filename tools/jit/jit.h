/* SPDX-License-Identifier: MIT */
/*
 * The names that one process gives to the code it generates: in a jitdump, in a perf map, or
 * through libpercall. Code comes and goes, so the names are those in force at one time, which
 * only moves forward. Times are CLOCK_MONOTONIC's.
 */
#ifndef TOOLS_JIT_JIT_H
#define TOOLS_JIT_JIT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct jit;
struct profile;

struct jit_code {
	uint64_t start, size;
	char *label;
	char *file; /* or NULL */
	unsigned int line;
	uint32_t function; /* plus one, once it is interned */
};

/* A process that was forked from @parent finds its code there until it names its own. */
struct jit *jit_new(pid_t pid, struct jit *parent);
void jit_release(struct jit *jit);

/* The process has mapped @path as code, which is how it announces a jitdump. */
void jit_mapped(struct jit *jit, const char *path);

/* Take over @fd. The map was written for percall alone, and is deleted. */
void jit_adopt_log(struct jit *jit, int fd);
void jit_adopt_map(struct jit *jit, int fd);

/* Reads what was written since the last time; @last if no more will be. */
void jit_read(struct jit *jit, bool last);

/* Up to when every change is known. The writer of a jitdump may hold records back. */
uint64_t jit_known_until(const struct jit *jit);

void jit_advance(struct jit *jit, uint64_t time_ns);

/* For the end: a map that was written at exit is dated after every sample. */
void jit_advance_maps(struct jit *jit);

/* The code at @address, valid until the next call of any of these; or NULL. */
struct jit_code *jit_find(struct jit *jit, uint64_t address);

/* The function that stands for @code in @names, which must always be the same profile. */
uint32_t jit_intern(struct jit_code *code, struct profile *names);

/* How many entries were malformed since the last call. */
unsigned int jit_take_bad_entries(struct jit *jit);

#endif
