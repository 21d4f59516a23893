/* SPDX-License-Identifier: MIT */
/* The files that a process's functions come from, noted for the reader to find their names. */
#ifndef LIB_RECORD_MODULE_H
#define LIB_RECORD_MODULE_H

#include "lib/record/thread.h"

/* The offset of the struct segment_module that holds @address, or 0. @way meets it if it is new. */
__attribute__((visibility("hidden"))) uint32_t percall_module_at(uintptr_t address,
								 const struct record_way *way);

#endif
