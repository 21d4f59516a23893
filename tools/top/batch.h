/* SPDX-License-Identifier: MIT */
/* top as plain text, for files and pipes. */
#ifndef TOOLS_TOP_BATCH_H
#define TOOLS_TOP_BATCH_H

#include "tools/top/subject.h"

/* Prints the table of functions after each delay, until the count, the subject's end or a signal.
 */
bool batch_run(struct subject *subject, const struct top_options *options, GError **error);

/* Prints what the picker would offer. */
void batch_list_processes(void);

#endif
