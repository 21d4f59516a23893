/* SPDX-License-Identifier: MIT */
/*
 * A small process beside the tool, for two things that the tool cannot do itself. It continues a
 * stopped tool when a profiled process waits for it. And it tells a signal for the whole process
 * group from one for the tool alone, since it is in that group and nobody knows its pid.
 */
#ifndef TOOLS_SESSION_DEPUTY_H
#define TOOLS_SESSION_DEPUTY_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * @requests is readable whenever a process waits for its turn. Call before the tool adopts
 * orphans. If there is no deputy, the functions below do nothing.
 */
bool deputy_start(int requests);
void deputy_stop(void);

/* Says that a request is being answered, or no longer. */
void deputy_set_busy(bool busy);

/* How many times it has continued the tool. */
unsigned int deputy_wakes(void);

/* Whether it too has got @signal from @sender. Ask about each signal once. */
bool deputy_got(int signal, pid_t sender);

#endif
