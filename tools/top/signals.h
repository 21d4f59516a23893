/* SPDX-License-Identifier: MIT */
/* Signals that would end top, turned into a request to wind up first. */
#ifndef TOOLS_TOP_SIGNALS_H
#define TOOLS_TOP_SIGNALS_H

#include <poll.h>
#include <stdbool.h>

/* From here on they, and SIGWINCH, arrive only inside signals_poll(). */
void signals_catch(void);

/* Runs @hook, which must be safe in a handler, if top crashes. */
void signals_on_crash(void (*hook)(void));

/* Has Ctrl-Z, too, wait for signals_poll(), which then stops top between these two calls. */
void signals_on_stop(void (*before)(void), void (*after)(void));

/* As poll(). Returns false if a signal has asked top to end. */
bool signals_poll(struct pollfd *fds, int count, int timeout_ms);

/* If a signal has asked top to end, dies of it. */
void signals_finish(void);

#endif
