/* SPDX-License-Identifier: MIT */
/* A view in other programs' formats; docs/formats.md describes each. Errors stay in @out. */
#ifndef TOOLS_EXPORT_EXPORT_H
#define TOOLS_EXPORT_EXPORT_H

#include "tools/export/measure.h"

#include <stdio.h>

#define EXPORT_ALL_EVENTS UINT32_MAX

void export_json(struct view *view, bool histograms, FILE *out);
void export_folded(struct view *view, struct measure measure, FILE *out);
void export_callgrind(struct view *view, FILE *out);
void export_pprof(struct view *view, struct measure preferred, FILE *out);
void export_speedscope(struct view *view, struct measure measure, FILE *out);
void export_trace(struct view *view, FILE *out);

/* Whether the stacks, each spelled out in full as in folded and pprof, are within the limit. */
bool export_stacks_fit(const struct view *view, GError **error);

/*
 * A printable name for each function of the profile, by index; NULL for one that the view lacks.
 * Other programs add up functions of the same name, so those get their signature or place too.
 * Nor can they show a figure as unknown, so the name says which of @events (a bit for each) the
 * function's self amount lacks.
 */
GPtrArray *export_labels(struct view *view, uint32_t events);

#endif
