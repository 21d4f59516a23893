/* SPDX-License-Identifier: MIT */
/* The tool's side of one process's agent: the board that they share. */
#ifndef TOOLS_RUNTIME_AGENT_H
#define TOOLS_RUNTIME_AGENT_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "tools/runtime/thread_names.h"

struct agent;
struct filter;
struct profile;

/* Maps the board behind @fd, which stays the caller's, and puts the rules of @filter on it. */
struct agent *agent_open(int fd, struct filter *filter, GError **error);

/* Loads the agent into a running JVM that is being recorded, and asks it for probes. */
struct agent *agent_attach(pid_t pid, struct filter *filter, GError **error);

/*
 * An agent leaves if the tool is stopped for longer than its lease. Brings it back if so, with the
 * same probes. Returns false, once, if that fails.
 */
bool agent_recall(struct agent *agent, pid_t pid, GError **error);

void agent_free(struct agent *agent);

/*
 * Asks for one method's probes to be put in or taken out, for @reason. False if the board is full.
 */
bool agent_set_probe(struct agent *agent, const char *name, const char *signature, bool on,
		     const char *reason);

bool agent_has_changed(const struct agent *agent, const char *name, const char *signature);

/* Has the agent act on all that was asked. */
void agent_wake(struct agent *agent);
bool agent_is_busy(const struct agent *agent);

/* Why there are no probes at all, or NULL. The caller frees it. */
char *agent_trouble(const struct agent *agent);

/* Marks the methods of @profile that have no probes, or had them only for a while. */
void agent_describe(const struct agent *agent, struct profile *profile);

/* Tells @visit the names of threads that the agent has noted since the last call. */
void agent_threads(struct agent *agent, thread_visitor *visit, void *data);

#endif
