/* SPDX-License-Identifier: MIT */
/* Sorting in linear time: comparing 100,000 rows takes longer than a key may. */
#ifndef TOOLS_TOP_ORDER_H
#define TOOLS_TOP_ORDER_H

#include "tools/view/column.h"

/* By @values, which has one for each of @rows: largest first, the unknown always last. */
void order_by_values(struct view *view, const double *values, bool reverse, GPtrArray *rows);

/* From A to Z by the text of @column. */
void order_by_text(struct view *view, const struct column *column, bool reverse, GPtrArray *rows);

#endif
