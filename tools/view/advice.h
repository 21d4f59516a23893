/* SPDX-License-Identifier: MIT */
/* What a view has to say in words. Each string is the caller's, and has yet to go through name.h.
 */
#ifndef TOOLS_VIEW_ADVICE_H
#define TOOLS_VIEW_ADVICE_H

#include "tools/view/view.h"

/* "exited with status 0", "cut short by SIGSEGV", "still running". */
char *advice_end(const struct profile *profile);

/* What profiling added, as a percentage of the program's own ticks; NAN if it is not known. */
double advice_overhead(const struct profile *profile);

/* The profile's notes, and a sentence for each thing that was lost, skipped or not counted. */
GPtrArray *advice_notes(const struct profile *profile);

/* Whether a function's calls are so short and so many that it should be inlined. */
bool advice_inline(struct view *view, const struct view_row *row);

/* "of the calls from 12us up, 80% were preempted and 5% faulted"; NULL if nothing is known. */
char *advice_tail(struct view *view, uint32_t function, bool in_ticks);

/* "main > parse > next_token", for one of the profile's paths. */
char *advice_path(const struct profile *profile, uint32_t path);

#endif
