/* SPDX-License-Identifier: MIT */
/* What a thread sees to now and then, with its clocks stopped. */
#ifndef LIB_RECORD_UPKEEP_H
#define LIB_RECORD_UPKEEP_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

void percall_upkeep_start(struct record_thread *thread);
void percall_upkeep(struct record_thread *thread);

/* Publishes the thread's name. */
void percall_upkeep_describe(struct record_thread *thread);

#pragma GCC visibility pop

#endif
