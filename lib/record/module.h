/* SPDX-License-Identifier: MIT */
/* The files that a process's functions come from, noted for the reader to find their names. */
#ifndef LIB_RECORD_MODULE_H
#define LIB_RECORD_MODULE_H

#include "lib/record/thread.h"

/* The offset of the struct segment_module that holds @address, added if need be; or 0. */
__attribute__((visibility("hidden"))) uint32_t percall_module_at(uintptr_t address);

/* The same, among those that have been added. */
__attribute__((visibility("hidden"))) uint32_t percall_module_known(uintptr_t address);

#endif
