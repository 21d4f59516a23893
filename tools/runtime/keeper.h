/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUNTIME_KEEPER_H
#define TOOLS_RUNTIME_KEEPER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A flag that the tool has set in another process, and a process that clears it if the tool dies.
 */
struct keeper {
	pid_t pid; /* 0 while no flag is set */
	int memory, lifeline;
	uint64_t address;
};

/* Sets the bool at @address, unless that could not be undone. @memory stays the caller's. */
void keeper_set_flag(struct keeper *keeper, int memory, uint64_t address);
void keeper_clear_flag(struct keeper *keeper);

#endif
