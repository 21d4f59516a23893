/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "tools/profile/profile.h"

#include <stdio.h>

/* The short table that ends a run: a heading, the top functions, what profiling cost, the notes. */
void report_summary(const struct profile *profile, FILE *out);

#endif
