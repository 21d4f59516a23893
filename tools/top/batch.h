/* SPDX-License-Identifier: MIT */
/* top as plain text, for files and pipes. */
#ifndef TOOLS_TOP_BATCH_H
#define TOOLS_TOP_BATCH_H

#include "tools/top/target.h"

/* Prints the table of functions after each delay, until the count, the target's end or a signal. */
bool batch_run(struct target *target, const struct top_options *options, GError **error);

/* Prints what the picker would offer. */
void batch_list_processes(void);

#endif
