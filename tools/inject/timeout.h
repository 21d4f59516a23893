/* SPDX-License-Identifier: MIT */
/*
 * Most waits go on after a stop with the time that they had left. epoll_wait() has to be started
 * again, so its timeout is shortened by the time that the thread has slept already.
 */
#ifndef TOOLS_INJECT_TIMEOUT_H
#define TOOLS_INJECT_TIMEOUT_H

#include "tools/inject/inject.h"

/* Call before @tid is interrupted. All zeros, unless it is in such a wait. */
struct sleep timeout_look(pid_t tid);

/* What is left of the @timeout_ms of the wait that @thread was stopped in; never too little. */
int timeout_left_ms(const struct stopped_thread *thread, int timeout_ms);

#endif
