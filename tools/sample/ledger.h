/* SPDX-License-Identifier: MIT */
/*
 * The processes and threads that the profile will show. So that their number stays bounded, later
 * processes of one name share an account, and later threads take over the slots of ended ones.
 */
#ifndef TOOLS_SAMPLE_LEDGER_H
#define TOOLS_SAMPLE_LEDGER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TASK_NAME_SIZE 16

struct profile;

struct account {
	pid_t pid, parent;
	char *command;
	bool shared;
	unsigned int slot_count;
	GArray *free_slots;
};

struct slot {
	struct account *account;
	pid_t tid;
	uint32_t earlier; /* how many threads had it before */
	char name[TASK_NAME_SIZE];
};

struct ledger {
	GPtrArray *accounts;
	GHashTable *shared; /* by the name of the process */
	GArray *slots;
};

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

struct account *ledger_open_account(struct ledger *ledger, pid_t pid, pid_t parent,
				    const char *name, const char *command);

uint32_t ledger_take_slot(struct ledger *ledger, struct account *account, pid_t tid,
			  const char *name);
void ledger_name_slot(struct ledger *ledger, uint32_t slot, const char *name);
void ledger_release_slot(struct ledger *ledger, uint32_t slot);

/* The thread of @profile that stands for @slot. */
uint32_t ledger_intern(const struct ledger *ledger, uint32_t slot, struct profile *profile);

#endif
