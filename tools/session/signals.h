/* SPDX-License-Identifier: MIT */
/* While a program runs under percall, signals must act on the pair as they would on the program. */
#ifndef TOOLS_SESSION_SIGNALS_H
#define TOOLS_SESSION_SIGNALS_H

#include "tools/session/session.h"

struct signals {
	int fd;		  /* readable when signals_step() has work */
	bool interrupted; /* the user has asked for an end */
	bool suspending;
	int stop; /* the signal that has stopped the program, and that the tool stops by too */
};

/* Call before the session starts, so that no thread of the tool takes a signal itself. */
void signals_hold(struct signals *signals);

/* Passes signals on, and stops the tool along with the program. Call after session_step(). */
void signals_step(struct signals *signals, struct session *session);

/* The exit status for a program's wait @status. If a signal killed that, it kills the tool. */
int signals_mirror(int status);

#endif
