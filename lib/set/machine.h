/* SPDX-License-Identifier: MIT */
/* Facts about this machine's timer and cores. */
#ifndef LIB_SET_MACHINE_H
#define LIB_SET_MACHINE_H

#include "lib/counter/plan.h"

#include <sched.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

#define PERCALL_PMU_FOLDER "/sys/bus/event_source/devices"

struct percall_core_type {
	char name[64];
	uint32_t type;
	cpu_set_t cpus;
};

/* Whether the timer runs at one rate whatever the CPU does. */
bool percall_timer_is_steady(void);

/* The ticks by which the timer advances at a time. */
uint32_t percall_timer_step(void);

/* Fills in each type of core, and returns how many there are. One or none: not a hybrid CPU. */
unsigned int percall_find_core_types(struct percall_core_type types[static PERCALL_MAX_CORE_TYPES]);

/* Reads the start of a small file as a string, without its last newline. Returns 0 or -errno. */
int percall_read_text(const char *path, char *text, size_t size);

/* Parses a list such as "0-3,8". */
bool percall_parse_cpus(const char *text, cpu_set_t *cpus);

#pragma GCC visibility pop

#endif
