/* SPDX-License-Identifier: MIT */
/* A view in other programs' formats; docs/formats.md describes each. Errors stay in @out. */
#ifndef TOOLS_EXPORT_EXPORT_H
#define TOOLS_EXPORT_EXPORT_H

#include "tools/view/view.h"

#include <stdio.h>

void export_json(struct view *view, bool histograms, FILE *out);

#endif
