/* SPDX-License-Identifier: MIT */
/* Sorting in linear time: comparing 100,000 rows takes longer than a key may. */
#ifndef TOOLS_VIEW_ORDER_H
#define TOOLS_VIEW_ORDER_H

#include "tools/view/column.h"

/*
 * As column_sort(), but in a hurry: ties go by name only on the first screens. @values has one for
 * each of @rows.
 */
void order_by_values(struct view *view, const double *values, bool reverse, GPtrArray *rows);
void order_by_text(struct view *view, const struct column *column, bool reverse, GPtrArray *rows);

#endif
