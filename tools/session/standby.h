/* SPDX-License-Identifier: MIT */
/*
 * A tool that can measure no more still stands between the program and whoever started it. So it
 * stays, passes signals on, and ends as the program does.
 */
#ifndef TOOLS_SESSION_STANDBY_H
#define TOOLS_SESSION_STANDBY_H

#include "tools/session/signals.h"

/* The hidden subcommand that a tool turns into when a resource limit is about to kill it. */
#define STANDBY_COMMAND "stand-by"

/* Arranges for that. Call once, after limits_raise(). */
void standby_prepare(void);

/* The launched session to stand by, or NULL. */
void standby_set_session(const struct session *session);

int standby_main(int argc, char **argv);

/* Waits for the launched program of a @session that is over, and returns its wait status. */
int standby_wait(struct session *session, struct signals *signals);

#endif
