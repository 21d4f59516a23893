/* SPDX-License-Identifier: MIT */
#ifndef LIB_PRELOAD_ORPHAN_H
#define LIB_PRELOAD_ORPHAN_H

#include <stdbool.h>

/* From now on getppid() gives 1 in place of the tool, except in the process that it @launched. */
void hide_adoption(bool launched);

#endif
