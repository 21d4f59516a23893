/* SPDX-License-Identifier: MIT */
/* Appending code and data to a plan's area, such that it can be loaded anywhere. */
#ifndef TOOLS_PATCH_ASSEMBLE_H
#define TOOLS_PATCH_ASSEMBLE_H

#include "tools/patch/plan.h"

#define PUT(plan, ...) \
	put(plan, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static inline uint32_t here(const struct plan *plan)
{
	return plan->area->len;
}

/* A plan with the code of @binary and nothing else, or NULL; and the last step in making one. */
struct plan *plan_new(struct binary *binary);
void plan_finish(struct plan *plan);

void put(struct plan *plan, const void *bytes, size_t size);
void put_alignment(struct plan *plan);

/* The 32-bit distance to offset @to of the area; and the same for a field that is already there. */
void put_distance(struct plan *plan, uint32_t to);
void set_distance(struct plan *plan, uint32_t field, uint32_t to);

/* The distance to a file address, in an instruction that goes on for @trailing more bytes. */
void put_module_distance(struct plan *plan, uint64_t address, unsigned int trailing);

void put_pointer(struct plan *plan, enum relocation_kind kind, uint64_t value);

void put_jump_probe(struct plan *plan, enum patch_probe probe);

/*
 * What follows stands for the code at @origin, or is called like a function if that is PLAN_NONE.
 * @state is the words that it has pushed, with any of the PATCH_ROW_ flags.
 */
void put_row(struct plan *plan, uint32_t origin, unsigned int state);

/*
 * A call of a probe, in the form that area.h describes: begin, put what pushes its arguments, each
 * followed by put_pushed(), and end.
 */
void put_probe_begin(struct plan *plan, uint32_t origin);
void put_pushed(struct plan *plan, uint32_t origin, unsigned int words);
void put_probe_end(struct plan *plan, uint32_t origin, enum patch_probe probe);

/* The last argument of a probe, as word number @words: a file address, or an offset in the area. */
void put_module_argument(struct plan *plan, uint32_t origin, unsigned int words, uint64_t address);
void put_area_argument(struct plan *plan, uint32_t origin, unsigned int words, uint32_t offset);

/* The whole call of a probe whose only argument is a small @number. */
void put_probe(struct plan *plan, uint32_t origin, enum patch_probe probe, uint8_t number);

/*
 * Shows libpercall the system call at @at, which stays where it is, and goes on there. If
 * libpercall has made the call itself, goes on after it. Both places must still be sound to jump
 * to.
 */
void put_syscall_probe(struct plan *plan, uint32_t at, enum patch_caller caller);

#endif
