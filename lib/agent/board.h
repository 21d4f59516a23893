/* SPDX-License-Identifier: MIT */
/* The agent's side of its board: which methods the tool wants, and what it should be told. */
#ifndef LIB_AGENT_BOARD_H
#define LIB_AGENT_BOARD_H

#include "lib/agent/agent.h"

#include <percall/scope.h>
#include <sys/types.h>

extern struct agent_board *board;

struct rule {
	char kind;
	const char *name;
	const char *other; /* the module's glob, or the signature */
};

/* Makes a new, empty board. Returns its descriptor, or -errno. */
int board_create(void);

/* The same, and has the tool of "percall run" fill it in. */
bool board_fetch(void);

/* Reads the rule at *@position, which starts at 0, and moves on. False at the end. */
bool board_next_rule(uint32_t *position, struct rule *rule);

/* A runtime's own library (@is_system) is left alone, unless an --only glob starts with a name. */
bool board_wants(const struct percall_site *site, bool is_system);

/* False if no method whose name starts with @prefix is wanted. */
bool board_may_want(const char *prefix, const char *module, bool is_system);

void board_skip(const struct percall_site *site, const char *reason);
void board_name_thread(pid_t tid, const char *name);
void board_trouble(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A copy of @site and its strings that is never freed, or NULL. Equal sites share one. */
const struct percall_site *site_intern(const struct percall_site *site);

#endif
