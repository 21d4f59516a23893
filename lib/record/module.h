/* SPDX-License-Identifier: MIT */
/* The files that a process's functions come from, noted for the reader to find their names. */
#ifndef LIB_RECORD_MODULE_H
#define LIB_RECORD_MODULE_H

#include "lib/record/thread.h"

#pragma GCC visibility push(hidden)

/* The offset of the struct segment_module that holds @address, or 0. A new one is met by the way.
 */
uint32_t percall_module_at(const struct record_thread *thread, uintptr_t address);

#pragma GCC visibility pop

#endif
